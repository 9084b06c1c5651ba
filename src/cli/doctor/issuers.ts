// On a hub: whether CI runs can get in. Otherwise a slip in `hub.issuers` shows only when a deploy fails.
import { send } from "../../../adapters/chat/network.js";
import { IssuerKeys } from "../../api/hub/issuer-keys.js";
import { messageOf } from "../../base/error.js";
import { type IssuerConfig, isSafeUrl, PUBLIC_HOSTS } from "../../config/issuers.js";
import { type Finding, ok, warning } from "./finding.js";

export async function checkIssuers(entries: readonly IssuerConfig[]): Promise<Finding[]> {
  const urls = [...new Set(entries.map(({ url }) => url))];
  return [...(await Promise.all(urls.map(checkKeys))), ...entries.flatMap(slipsIn)];
}

async function checkKeys(url: string): Promise<Finding> {
  try {
    await new IssuerKeys(url, send).fetch();
    return ok(`the issuer ${url} gives its keys`);
  } catch (error) {
    // This is no more than a warning, since the daemon may have a proxy that this shell lacks.
    return warning(messageOf(error), "check its url in hub.issuers, and that the hub can reach it");
  }
}

/** What GitHub's tokens never fit. Another issuer's claims and audiences may have any form. */
export function slipsIn({ url, audience, match }: IssuerConfig, index: number): Finding[] {
  if (new URL(url).host !== PUBLIC_HOSTS.github) return [];
  const entry = `hub.issuers[${index}]`;
  const { ref, repository } = match;
  return [
    ![audience].flat().some(isSafeUrl) &&
      warning(`${entry}.audience is no hub's URL, so sayso fetches no token for it`, "write the jobs' SAYSO_URL there"),
    ref !== undefined &&
      !/^refs\/|^[^/]*[*?]/.test(ref) &&
      warning(`${entry}.match.ref fits no run`, `write it in full, as in refs/heads/${ref}`),
    repository !== undefined &&
      !/^[^/]+\/[^/]+$|^[^/]*[*?][^/]*$/.test(repository) &&
      warning(`${entry}.match.repository fits no run`, "write it as OWNER/NAME, or OWNER/*"),
  ].filter((finding) => finding !== false);
}
