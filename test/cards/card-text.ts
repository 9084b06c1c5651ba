import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { layOutCard } from "../../src/cards/layout.js";
import { plainText } from "../../src/model/message.js";

/** A request's card as it would look now, from what the ledger holds. */
export function cardText(box, id: string, expanded = false): string {
  const database = new DatabaseSync(join(box.stateDir, "ledger.sqlite"), { readOnly: true });
  const row = database.prepare("select * from requests where id = ?").get(id);
  database.close();
  const request = {
    ...JSON.parse(row.details),
    status: row.status,
    expiresAt: row.expires_at,
    outcome: JSON.parse(row.outcome) ?? undefined,
  };
  return plainText(layOutCard(request, "/approve", expanded, () => true));
}
