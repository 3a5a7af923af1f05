const STROKES = {
  overview: "M3 12h4l3-7 4 14 3-7h4",
  shards: "M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01",
  accounts: "M12 4a4 4 0 1 0 .01 0M4 21c0-4 4-6 8-6s8 2 8 6",
  plugins: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  queues: "M4 6h16M4 12h16M4 18h9",
  skills: "M3 4h6v5H3zM3 15h6v5H3zM15 9.5h6v5h-6zM9 6.5h3v11H9M12 12h3",
  trace: "M11 4a7 7 0 1 0 .01 0M16 16l5 5",
  sandbox: "M4 5h16v11H10l-4 4v-4H4z",
  theme: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  close: "M6 6l12 12M18 6 6 18",
  quote: "M9 6 4 11l5 5M4 11h10a6 6 0 0 1 6 6v1",
};

export type IconName = keyof typeof STROKES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={STROKES[name]} />
    </svg>
  );
}
