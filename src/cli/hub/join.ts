import { existsSync, readFileSync, rmSync } from "node:fs";
import { join as joinPath } from "node:path";
import { FileDraft, saveDrafts } from "../../../adapters/agents/install/draft.js";
import { isTurnedOn } from "../../base/config-switch.js";
import { SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import { connectHub } from "../../client/hub.js";
import { type HubAddress, hubFile, mintInEnvironment, toHubAddress } from "../../client/hub-address.js";
import { ensureStateDir, type Locations } from "../../config/state.js";
import { writeTextFile } from "../../files/text-file.js";
import { findToken } from "./join-token.js";
import { reportToHub } from "./report.js";

export interface JoinOptions {
  token?: string;
  name?: string;
  ca?: string;
  replies?: boolean;
  leave?: boolean;
}

const caFile = (stateDir: string): string => joinPath(stateDir, "hub-ca.pem");

/** Saves the hub's address, once the hub has accepted the token. */
export async function join(locations: Locations, url: string | undefined, options: JoinOptions): Promise<void> {
  const { stateDir } = locations;
  if ((url === undefined) === !options.leave) throw new SaysoError("usage", "give either the hub's URL or --leave");
  if (url === undefined) return leave(stateDir);
  const addressWith = (token: string): HubAddress =>
    toHubAddress({ url, token, mint: mintInEnvironment(), ca: options.ca ?? process.env.SAYSO_CA });
  const address = addressWith(await findToken(locations, addressWith, options));
  const name = await connectHub(address, locations).machineName();

  ensureStateDir(stateDir);
  if (options.replies) allowReplies(locations);
  // The copy is where the guard protects it.
  const ca = address.ca && caFile(stateDir);
  if (address.ca) writeTextFile(caFile(stateDir), readFileSync(address.ca, "utf8"));
  const saved = { url: address.urls.join(","), token: address.token, mint: address.mint, ca };
  writeTextFile(hubFile(stateDir), `${JSON.stringify(saved, null, 2)}\n`);
  await reportToHub(locations, address);
  console.log(visibleLine(`Joined ${saved.url} as ${name}. Agents on this machine now ask that hub.`));
  console.log("If they are not connected yet: sayso install claude-code (or another agent)");
  // A CI run takes no replies, whatever its config says.
  if (address.mint) return;
  console.log(
    isTurnedOn(locations.configFile, "replies")
      ? "Its owner can reply to its sessions from a chat."
      : "It takes no replies from a chat. To let its owner speak to its sessions, run this again with --replies.",
  );
}

function allowReplies({ configFile }: Locations): void {
  const config = new FileDraft(configFile);
  config.set(["replies"], true);
  saveDrafts([config]);
}

function leave(stateDir: string): void {
  if (!existsSync(hubFile(stateDir))) throw new SaysoError("not_found", "this machine has joined no hub");
  for (const file of [hubFile(stateDir), caFile(stateDir)]) rmSync(file, { force: true });
  console.log("Left the hub. Its token holds until it is removed there, with: sayso machines remove NAME");
}
