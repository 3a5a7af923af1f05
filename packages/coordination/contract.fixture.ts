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
  });
}
