// The variables that send a confined command's programs to the session's proxy.
import type { Environment } from "../setting.js";
import type { LocalAddress } from "./tables.js";

/** The same in every session's network. Servers seldom ask for this port, and the kernel never gives it out. */
export const PROXY: LocalAddress = { address: "127.0.0.1", port: 29_731 };

const PROXY_URL = `http://${PROXY.address}:${PROXY.port}`;
const DIRECT = "localhost,.localhost,127.0.0.1,::1,0.0.0.0";
/** These win over the usual ones, so they are replaced where the user has set them. */
const TOOLS_OWN = /^(npm_config_(https?_)?proxy|yarn_https?_proxy|pip_proxy|cargo_http_proxy|ftp_proxy|grpc_proxy)$/i;

const JAVA_OPTIONS = [
  ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=${PROXY.address} -D${scheme}.proxyPort=${PROXY.port}`),
  "-Dhttp.nonProxyHosts=localhost|*.localhost|127.0.0.1|[::1]|0.0.0.0",
].join(" ");

/** What to lay over the rest of the command's environment. */
export function proxyVariables(env: Environment): Environment {
  const usual = { http_proxy: PROXY_URL, https_proxy: PROXY_URL, all_proxy: PROXY_URL, no_proxy: DIRECT };
  return {
    ...usual,
    ...Object.fromEntries(Object.entries(usual).map(([name, value]) => [name.toUpperCase(), value])),
    ...Object.fromEntries(Object.keys(env).flatMap((name) => (TOOLS_OWN.test(name) ? [[name, PROXY_URL]] : []))),
    NODE_USE_ENV_PROXY: "1",
    JAVA_TOOL_OPTIONS: `${env.JAVA_TOOL_OPTIONS ?? ""} ${JAVA_OPTIONS}`.trim(),
  };
}
