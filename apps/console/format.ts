const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const fine = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const count = (n: number): string => (n < 100 ? fine : whole).format(n);
export const percent = (share: number): string => `${count(share * 100)}%`;
export const clock = (time: number): string => new Date(time).toLocaleTimeString("en-GB");
export const moment = (time: number): string => new Date(time).toLocaleString("sv-SE");

export const bytes = (n: number): string => (n < 2 ** 30 ? `${count(n / 2 ** 20)} MiB` : `${count(n / 2 ** 30)} GiB`);

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${count(ms / size)} ${unit}`;
}
