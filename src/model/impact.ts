/** How grave an effect is, from the lightest to the gravest. */
export const IMPACTS = ["look", "work", "outward", "destroy"] as const;

export type Impact = (typeof IMPACTS)[number];

export function isGraver(impact: Impact, than: Impact): boolean {
  return IMPACTS.indexOf(impact) > IMPACTS.indexOf(than);
}

export function graver(first: Impact, second: Impact): Impact {
  return isGraver(second, first) ? second : first;
}
