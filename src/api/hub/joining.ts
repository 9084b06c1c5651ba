// The routes for a machine whose token the hub does not know yet.
import * as z from "zod";
import { SaysoError } from "../../base/error.js";
import type { Applicant, Enrolment } from "../../machines/enrolment.js";
import { LABEL_FORM, TOKEN_FORM } from "../../protocol/joining.js";
import { parseJson, readBytes } from "../body.js";
import { type Api, type ApiContext, validate } from "../http.js";

const BODY_MAX_BYTES = 1024;

const askSchema = z.object({
  label: z.string().regex(LABEL_FORM, "must be up to 24 small letters, digits, dashes and underscores"),
});
const ticketSchema = askSchema.extend({ code: z.string(), expiresAt: z.int() });

export function addJoiningRoutes(api: Api, enrolment: Enrolment, addressOf: (c: ApiContext) => string): void {
  const read = async <T>(c: ApiContext, schema: z.ZodType<T>): Promise<[Applicant, T]> => {
    const token = c.req.header("authorization")?.replace(/^bearer +/i, "") ?? "";
    if (!TOKEN_FORM.test(token)) throw new SaysoError("bad_request", "joining needs a token that the machine has made");
    const body = validate(schema, parseJson(await readBytes(c.env.incoming, BODY_MAX_BYTES)));
    return [{ token, address: addressOf(c) }, body];
  };

  api.post("/v1/join", async (c) => {
    const [applicant, { label }] = await read(c, askSchema);
    return c.json(enrolment.issue(applicant, label));
  });

  api.post("/v1/join/poll", async (c) => c.json(await enrolment.poll(...(await read(c, ticketSchema)))));
}
