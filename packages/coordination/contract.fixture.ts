import { expect, test } from "vitest";

/**
 * What every form of coordination must do. `start` gives two members of one fleet, and `pass`, which lets time go by.
 */
export function coordinationContract(start) {
  test("of many who take a name together, one gets it", async () => {
    const { one, other } = await start();
    const takers = Array.from({ length: 10 }, (_, i) => (i % 2 ? one : other).claims.take("名 .*>", `h${i}`, 60_000));
    const won = await Promise.all(takers);
    expect(won.filter(Boolean)).toHaveLength(1);
    for (const { claims } of [one, other]) {
      await expect.poll(() => claims.holderOf("名 .*>")).toBe(`h${won.indexOf(true)}`);
    }
  });

  test("only its holder renews or releases a name", async () => {
    const { one, other } = await start();
    await one.claims.take("name", "a", 60_000);
    expect(await one.claims.take("name", "a", 60_000)).toBe(false);
    expect(await other.claims.renew("name", "b", 60_000)).toBe(false);
    expect(await other.claims.release("name", "b")).toBe(false);
    expect(await other.claims.release("name", "a")).toBe(true);
    expect(other.claims.holderOf("name")).toBeUndefined();
    expect(await one.claims.take("name", "b", 60_000)).toBe(true);
  });

  test("a name is free once it expires, unless it was renewed", async () => {
    const { one, other, pass } = await start();
    await one.claims.take("lapsed", "a", 500);
    await one.claims.take("renewed", "a", 500);
    expect(await one.claims.renew("renewed", "a", 60_000)).toBe(true);
    await pass(600);
    expect(await one.claims.renew("lapsed", "a", 500)).toBe(false);
    expect(await other.claims.take("lapsed", "b", 500)).toBe(true);
    expect(await other.claims.take("renewed", "b", 500)).toBe(false);
    expect(other.claims.count()).toBe(2);
  });

  test("any string is a name of its own", async () => {
    const { one } = await start();
    const names = ["", "error", "a.b", "a b", "\0", "\ud800", "\ud801", "x".repeat(100_000)];
    for (const name of names) expect(await one.claims.take(name, name.slice(0, 9), 60_000)).toBe(true);
    expect(names.map((name) => one.claims.holderOf(name))).toEqual(names.map((name) => name.slice(0, 9)));
  });

  test("a claim lasts up to 30 days", async () => {
    const { one } = await start();
    const longest = 30 * 86_400_000;
    for (const ms of [0, Number.NaN, longest + 1])
      await expect(one.claims.take("n", "a", ms)).rejects.toThrow(/30 days/);
    expect(await one.claims.take("n", "a", longest)).toBe(true);
  });

  test("whoever waits for a name hears of its release", async () => {
    const { one, other } = await start();
    await one.claims.take("name", "a", 60_000);
    await expect.poll(() => other.claims.holderOf("name")).toBe("a");
    const changed = new Promise((resolve) => other.claims.onChange("name", resolve));
    await one.claims.release("name", "a");
    await changed;
    expect(other.claims.holderOf("name")).toBeUndefined();
  });

  async function openBoth(limits) {
    const { one, other, pass } = await start();
    const open = ({ buffers }, name = "名 .*>") => buffers.open(name, { items: 3, keys: 9, ageMs: 60_000, ...limits });
    return { mine: open(one), theirs: open(other), open, one, other, pass };
  }

  test("a buffer shows a key's latest items in order: at once here, and soon elsewhere", async () => {
    const { mine, theirs, open, other } = await openBoth();
    for (const data of "abcde") mine.append("键 .*>", data);
    mine.append("", "z");
    expect(await dataOf(mine, "键 .*>")).toBe("cde");
    await expect.poll(() => dataOf(theirs, "键 .*>")).toBe("cde");
    theirs.append("键 .*>", "f");
    expect(await dataOf(theirs, "键 .*>")).toBe("def");
    await expect.poll(() => dataOf(mine, "键 .*>")).toBe("def");
    expect([await dataOf(mine, ""), await dataOf(open(other, "another"), "键 .*>")]).toEqual(["z", ""]);
  });

  test("a key that was just read is read again without waiting", async () => {
    const { mine } = await openBoth();
    mine.append("k", "a");
    const [first] = await mine.read("k");
    mine.append("k", "b");
    expect(mine.read("k")).toMatchObject([{ data: "a" }, { data: "b" }]);
    expect(mine.read("k")[0]).toBe(first);
    expect(mine.bytes()).toBeGreaterThan(0);
  });

  test("an item that two append under one id is there once", async () => {
    const { mine, theirs } = await openBoth();
    mine.append("k", "a", "same");
    theirs.append("k", "a", "same");
    theirs.append("k", "b");
    for (const buffer of [mine, theirs]) await expect.poll(() => dataOf(buffer, "k")).toBe("ab");
  });

  test("an item is refused beyond 16 KiB, and a key can be full of the largest", async () => {
    const { mine, theirs } = await openBoth({ items: 100 });
    expect(() => mine.append("k", "牛".repeat(5462))).toThrow(expect.objectContaining({ code: "item_too_large" }));
    for (let i = 0; i < 100; i++) mine.append("k", "\0".repeat(16_384));
    await expect.poll(async () => (await theirs.read("k")).length).toBe(100);
  });

  test("old items are forgotten", async () => {
    const { mine, pass } = await openBoth({ ageMs: 1000 });
    mine.append("k", "a");
    expect(await dataOf(mine, "k")).toBe("a");
    await pass(1100);
    mine.append("k", "b");
    expect(await dataOf(mine, "k")).toBe("b");
  });

  test("beyond its keys, a buffer forgets the one that has been idle longest", async () => {
    const { mine, theirs } = await openBoth({ items: 1, keys: 2 });
    for (const key of "abc") mine.append(key, key);
    await expect.poll(() => dataOf(theirs, "c")).toBe("c");
    expect([await dataOf(theirs, "a"), await dataOf(theirs, "b")]).toEqual(["", "b"]);
  });

  test("a buffer that is opened again keeps its items, under the new limits", async () => {
    const { mine, one } = await openBoth();
    for (const data of "abc") mine.append("k", data);
    expect(await dataOf(one.buffers.open("名 .*>", { items: 2, keys: 9, ageMs: 60_000 }), "k")).toBe("bc");
  });
}

export const dataOf = async (buffer, key) => (await buffer.read(key)).map(({ data }) => data).join("");
