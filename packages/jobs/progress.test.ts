import { expect, test } from "vitest";
import { testInstruments } from "../../test/support/instruments.ts";
import { Progress } from "./progress.ts";

function watching(chat, deliver = async () => {}) {
  const instruments = testInstruments();
  const shown = [];
  const show = ([report]) => deliver(shown.push(report));
  const progress = new Progress(chat, show, { jobProgressSec: 5, jobProgressQuietSec: 30 }, instruments);
  async function reportFor(seconds) {
    for (let second = 0; second < seconds; second++) {
      progress.report([second]);
      await instruments.clock.advance(1000);
    }
  }
  return { progress, shown, reportFor };
}

test("on Telegram the first report shows at once, then the latest at each interval, and the last is left", async () => {
  const { progress, shown, reportFor } = watching("tg:private:1");
  await reportFor(12);
  expect(shown).toEqual([0, 4, 9]);
  expect(await progress.close()).toEqual([11]);
});

test("on QQ a short job shows nothing, and a long one ever more seldom", async () => {
  const { progress, shown, reportFor } = watching("qq:group:1");
  await reportFor(300);
  expect(shown).toEqual([29, 89, 209]);
  expect(await progress.close()).toBeUndefined();
});

test("reports do not pile up behind one that is not delivered", async () => {
  const { shown, reportFor } = watching("tg:private:1", () => new Promise(() => {}));
  await reportFor(60);
  expect(shown).toEqual([0]);
});
