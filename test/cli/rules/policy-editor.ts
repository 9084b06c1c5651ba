// `sayso rules edit` and `export`, for a `box` on either kind of storage.
import { readdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { SAYSO } from "../../support/sandbox.js";

const COMMENTED = '{\n  // ours\n  "agents": { "main": { "allowlist": ["ls", "pwd"] } }\n}\n';

/** Runs the command with an editor that is this shell script, in which `sayso` works and $1 is the file. */
function edit(box, script: string) {
  box.program("sayso", `exec node ${SAYSO} "$@"`).program("my-editor", `shift\n${script}`);
  return box.cli(["rules", "edit"], { env: { VISUAL: "my-editor --wait", EDITOR: "false" } });
}

const writing = (text: string) => `printf '%s' '${text}' > "$1"`;
const exported = async (box) => (await box.cli(["rules", "export"])).stdout;
const keptText = (stderr: string) => readFileSync(/kept in (.*)/.exec(stderr)?.[1] ?? "", "utf8");

export function policyEditorTests(test) {
  test("an edit is saved as typed and audited, and keeps the rules that came and went meanwhile", async ({ box }) => {
    expect(await edit(box, "true")).toMatchObject({ status: 0, stdout: "Nothing was changed.\n" });
    expect(await edit(box, writing(COMMENTED))).toMatchObject({ status: 0, stdout: "Saved.\n", stderr: "" });
    expect(await exported(box)).toBe(COMMENTED);
    expect((await box.audit("--search", "pwd")).map(({ outcome }) => outcome)).toEqual(["added"]);

    const { rules } = JSON.parse((await box.cli(["rules", "list", "--json"])).stdout);
    const meanwhile = `sayso rules add make; sayso rules remove ${rules[1].id}`;
    const merged = await edit(box, `${meanwhile}\n${writing(COMMENTED.replace('"ls"', '"cat" /* mine */'))}`);
    expect(merged.stdout).toContain("Saved, together with");
    const text = await exported(box);
    expect(text).toMatch(/\/\/ ours[\s\S]*"cat"[\s\S]*\/\* mine \*\/[\s\S]*"make"/);
    expect(text).not.toMatch(/"pwd"|"ls"/);
    expect(readdirSync(box.stateDir).filter((name) => name.startsWith("edit-"))).toEqual([]);
  });

  test("an edit that cannot be saved changes nothing, and its text is kept", async ({ box }) => {
    await edit(box, writing(COMMENTED));
    const typed = COMMENTED.replace("allowlist", "alowlist");
    const invalid = await edit(box, writing(typed));
    expect(invalid).toMatchObject({ status: 78, stderr: expect.stringMatching(/policy\.jsonc:3:\d+: .*alowlist/) });
    expect(keptText(invalid.stderr)).toBe(typed);
    expect((await edit(box, `${writing("{}")}; exit 1`)).status).toBe(1);
    expect(await exported(box)).toBe(COMMENTED);

    const theirs = COMMENTED.replace("// ours", '"defaults": { "security": "deny" },');
    box.program("their-editor", writing(theirs));
    const overtaken = await edit(box, `VISUAL=their-editor sayso rules edit\n${writing("{}")}`);
    expect(overtaken).toMatchObject({ status: 1, stderr: expect.stringContaining("somebody else has changed") });
    expect([keptText(overtaken.stderr), await exported(box)]).toEqual(["{}", theirs]);
  });
}
