/** What HTTPS_PROXY and NO_PROXY say. */
export interface ProxySetting {
  url?: string;
  except?: string;
}

/** As in curl, the name in lower case wins. */
export const proxyVariable = (env: Partial<Record<string, string>>, name: string): string | undefined =>
  env[name]?.trim() || env[name.toUpperCase()]?.trim() || undefined;

/** Like curl, it takes a proxy without a scheme to speak HTTP. */
export const withScheme = (proxy: string): string => (proxy.includes("://") ? proxy : `http://${proxy}`);

export function proxySetting(env: Partial<Record<string, string>>): ProxySetting {
  return { url: proxyVariable(env, "https_proxy"), except: proxyVariable(env, "no_proxy") };
}
