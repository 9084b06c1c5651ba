// What every store does. `test` gives `kept`: `open` makes one more store on the test's own policy, and `write` and
// `read` go behind the stores' backs, as a person might.
import { expect } from "vitest";

const POLICY = `{
  // What the team agreed on.
  "agents": { "main": { "allowlist": [
    "ls" // harmless
  ] } }
}
`;

const grant = (entry, list = "allowlist") => ({ agent: "main", list, entry });

async function entriesIn(store) {
  await store.refresh?.();
  return store.current().policy.rules.map(({ entry }) => entry);
}

export function storeContract(test) {
  test("an edit keeps comments, reaches every store at once, and can be repeated", async ({ kept }) => {
    await kept.write(POLICY);
    const [one, other] = [await kept.open(), await kept.open()];
    const before = other.current();
    await other.refresh?.();
    expect(other.current()).toBe(before);

    const edit = { add: [grant("make"), grant("rm", "denylist")] };
    expect(await one.change(edit)).toEqual({ added: edit.add, removed: [] });
    expect(one.current().policy.rules).toHaveLength(3);
    expect(await entriesIn(other)).toEqual(["ls", "make", "rm"]);
    expect(other.current().version).toBe(one.current().version);
    expect(other.current().version).not.toBe(before.version);
    expect(await other.change(edit)).toEqual({ added: [], removed: [] });

    const { id } = one.current().policy.rules[1];
    expect(await other.change({ remove: [id, "unknown"] })).toEqual({ added: [], removed: [id] });
    expect(await entriesIn(one)).toEqual(["ls", "rm"]);
    expect(await kept.read()).toMatch(/\/\/ What the team agreed on\.[\s\S]*"ls",? \/\/ harmless/);
  });

  test("writers at the same moment lose none of each other's rules", async ({ kept }) => {
    await kept.write(POLICY);
    const stores = [await kept.open(), await kept.open(), await kept.open()];
    const names = Array.from({ length: 24 }, (_, n) => `tool${n}`);
    await Promise.all(names.map((name, n) => stores[n % 3].change({ add: [grant(name)] })));
    for (const store of stores) expect((await entriesIn(store)).sort()).toEqual(["ls", ...names].sort());
  });

  test("a broken text leaves the last good policy in force, and is never written over", async ({ kept }) => {
    await expect(kept.open()).rejects.toMatchObject({ code: "policy_missing" });
    await kept.write(POLICY);
    const store = await kept.open();
    await kept.write('{ "agents": ');
    expect(await entriesIn(store)).toEqual(["ls"]);
    expect(store.problem.code).toBe("policy_invalid");
    await expect(store.change({ add: [grant("make")] })).rejects.toMatchObject({ code: "policy_invalid" });
    await expect(kept.open()).rejects.toMatchObject({ code: "policy_invalid" });
    expect(await kept.read()).toBe('{ "agents": ');

    await kept.write(POLICY.replace('"ls"', '"pwd"'));
    expect([await entriesIn(store), store.problem]).toEqual([["pwd"], undefined]);
  });

  test("a rule that could not be read back is refused", async ({ kept }) => {
    await kept.write(POLICY);
    const store = await kept.open();
    await expect(store.change({ add: [grant({ pattern: "make", expiresAt: "soon" })] })).rejects.toThrow("expiresAt");
    expect([await entriesIn(store), await kept.read()]).toEqual([["ls"], POLICY]);
  });
}
