import type { Task } from "../core/protocol.ts";

/**
 * Maps a time to a share of the timeline's width. Stretches in which no agent worked are cut out, or a follow-up on the
 * next day would squeeze the run into a sliver.
 */
export function timeline(tasks: Task[], now: number): { share: (time: number) => number; seconds: number } {
  const stretches: { from: number; to: number; before: number }[] = [];
  let seconds = 0;
  for (const { started, ended } of tasks.toSorted((a, b) => (a.started ?? 0) - (b.started ?? 0))) {
    const [from, to] = [started ?? now, ended ?? now];
    const last = stretches.at(-1);
    if (last && from <= last.to) {
      seconds += Math.max(0, to - last.to);
      last.to = Math.max(last.to, to);
    } else {
      stretches.push({ from, to, before: seconds });
      seconds += to - from;
    }
  }
  const share = (time: number) => {
    const stretch = stretches.findLast(({ from }) => from <= time);
    return stretch && seconds ? (stretch.before + Math.min(time, stretch.to) - stretch.from) / seconds : 0;
  };
  return { share, seconds };
}
