// The words by which people tell their deployments apart.

/** Real users or real data are behind these. */
const LIVE = /^(prod|production|prd|live|staging|stg|preprod)\d*$/;
const OTHERS = /^(stage|dev|development|qa|uat|sandbox|canary|preview)\d*$/;

/** The lower-case words of a name such as `db:seedAll` or `config.settings_prod`. */
export function wordsIn(text: string): string[] {
  const spaced = text.replace(/([a-z])([A-Z])/g, "$1 $2");
  return spaced.toLowerCase().split(/[^a-z\d]+/);
}

export const isEnvironment = (word: string): boolean => LIVE.test(word) || OTHERS.test(word);

export const environmentsIn = (text: string): string[] => wordsIn(text).filter(isEnvironment);

/** The word by which a text names production, or a stage that stands in for it. */
export const productionIn = (text: string): string | undefined => wordsIn(text).find((word) => LIVE.test(word));
