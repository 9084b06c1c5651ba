// The config's `people`: who is behind each account, and which groups they are in.
import * as z from "zod";
import { complain } from "../files/issues.js";
import { type Right, rightKey } from "../model/rights.js";
import { PERSON_NAME, type Person } from "../model/votes.js";
import { id } from "./channel.js";

/** What one platform's user ids look like, and where to find one. */
export type UserIdForms = Record<string, { pattern: RegExp; remedy: string }>;

const CI_SERVICES = ["github", "gitlab"] as const;
export type CiService = (typeof CI_SERVICES)[number];

const login = z
  .string()
  .regex(/^[\w.[\]-]+(@[\w.:-]+)?$/, "must be a login, such as octocat, or octocat@git.example.com")
  .optional();

/** A login is the same in any letter case. */
const accountKey = (platform: string, account: string): string =>
  `${platform} ${CI_SERVICES.some((service) => service === platform) ? account.toLowerCase() : account}`;

/** Each key but `groups` is a platform or a CI service. */
export type PeopleConfig = Record<string, Record<string, string | string[] | undefined>>;

const NAME_FORM = "must begin with a letter, and have up to 63 letters, digits, dots, dashes and underscores";

export const personName = z.string().regex(PERSON_NAME, NAME_FORM);

/** For a reader that knows no platform, and so cannot check an id. */
export const uncheckedPeople = z.record(z.string(), z.record(z.string(), z.union([id, z.array(z.string())])));

export function peopleSchema(forms: UserIdForms): z.ZodType<PeopleConfig> {
  if (Object.keys(forms).length === 0) return uncheckedPeople;
  const accounts = Object.entries(forms).map(([platform, { pattern, remedy }]) => [
    platform,
    id.refine((value) => pattern.test(value), remedy).optional(),
  ]);
  const person = z.strictObject({
    ...Object.fromEntries(accounts),
    github: login,
    gitlab: login,
    groups: z.array(personName).optional(),
  });
  return (z.record(z.string(), person) as z.ZodType<PeopleConfig>).superRefine(checkPeople);
}

function checkPeople(config: PeopleConfig, context: z.RefinementCtx): void {
  const people = new People(config);
  for (const [name, { groups = [], ...accounts }] of Object.entries(config)) {
    if (!PERSON_NAME.test(name)) complain(context, [name], NAME_FORM);
    for (const [index, group] of [groups].flat().entries()) {
      if (people.find(group))
        complain(context, [name, "groups", index], `${group} is also a person; rename one of the two`);
    }
    for (const [platform, account] of Object.entries(accounts)) {
      const holder = people.holderOf(platform, String(account))?.name ?? name;
      if (holder !== name)
        complain(context, [name, platform], `is also ${holder}'s account; an account belongs to one person`);
    }
  }
}

export class People {
  /** The people and groups as they are written, with those that are left out. */
  private readonly written = new Set<string>();
  private readonly given = new Map<string, Right>();
  private readonly byName = new Map<string, Person>();
  private readonly byGroup = new Map<string, Person[]>();
  private readonly byAccount = new Map<string, Person>();

  /** What has the key of a `removed` right is left out. */
  constructor(
    config: PeopleConfig = {},
    private readonly removed?: ReadonlySet<string>,
  ) {
    for (const [name, { groups = [], ...ids }] of Object.entries(config)) {
      for (const each of [name, groups].flat()) this.written.add(each);
      if (!this.admit(["person", name])) continue;
      const accounts = Object.entries(ids)
        .filter((entry): entry is [string, string] => typeof entry[1] === "string")
        .filter((account) => this.admit(["account", name, ...account]));
      const person = { name, accounts: Object.fromEntries(accounts) };
      this.byName.set(name, person);
      for (const group of [groups].flat()) {
        if (this.admit(["member", name, group])) this.byGroup.set(group, [...(this.byGroup.get(group) ?? []), person]);
      }
      for (const [platform, account] of accounts) {
        if (!this.holderOf(platform, account)) this.byAccount.set(accountKey(platform, account), person);
      }
    }
  }

  get isEmpty(): boolean {
    return this.byName.size === 0;
  }

  get rights(): Right[] {
    return [...this.given.values()];
  }

  has(right: Right): boolean {
    return this.given.has(rightKey(right));
  }

  find(name: string): Person | undefined {
    return this.byName.get(name);
  }

  holderOf(platform: string, account: string): Person | undefined {
    return this.byAccount.get(accountKey(platform, account));
  }

  /** Whether it is a person or a group. */
  knows(name: string): boolean {
    return this.byName.has(name) || this.byGroup.has(name);
  }

  /** Those whom these people and groups stand for. An unknown name stands for nobody. */
  named(names: readonly string[]): Person[] {
    return [...new Set(names.flatMap((name) => this.byName.get(name) ?? this.byGroup.get(name) ?? []))];
  }

  accountsOn(platform: string, names: readonly string[]): string[] {
    return this.named(names).flatMap(({ accounts }) => accounts[platform] ?? []);
  }

  /** For a channel's `approvers`, which may hold ids beside the names. */
  idsOn(platform: string, approvers: readonly string[]): string[] {
    return [
      ...new Set(approvers.flatMap((entry) => (this.written.has(entry) ? this.accountsOn(platform, [entry]) : entry))),
    ];
  }

  private admit(right: Right): boolean {
    if (this.removed?.has(rightKey(right))) return false;
    this.given.set(rightKey(right), right);
    return true;
  }
}
