// What the report's writer puts in the page. The scripts share one scope, in the order that it lists them.

/** Numbers in a blob, where NaN is unknown. */
interface Packed {
  id: string;
  count: number;
  differences: boolean;
  unit: number;
}

interface PackedSeries {
  name: string;
  color: string;
  style: "area" | "line" | "rule";
  /** The times between steps: one more than the steps. */
  edges: Packed;
  mean: Packed;
  /** The least and greatest value within each step, if the steps are means. */
  range: [Packed, Packed] | null;
}

interface PackedColumn {
  label: string;
  kind: "time" | "duration" | "amount" | "name";
  numbers: Packed;
  /** The blob of the words that the numbers stand for, as JSON. */
  words?: string;
}

interface PackedSchedule {
  name: string;
  count: number;
  rows: { label: string; low: number; high: number; capacity: number };
  columns: Record<string, PackedColumn>;
  /**
   * For each run: its job; its start less the job's submit and wait; its length less the job's run time;
   * twice its blocks, plus one if it was cut short. For each block: the rows below it, down to the run's
   * block before; its height.
   */
  runs: Packed[];
  /** Rectangles that are no jobs: their begins, ends, first rows and rows past the last. */
  backdrop: { name: string; color: string; sides: Packed[] }[];
}

/** Jobs go to the class of their word, else the last; or to the last class that their value reaches. */
interface Coloring {
  column: string;
  classes: { name: string; color: string; word?: string; from?: number }[];
}

interface PageData {
  time: { begin: number; end: number; label: string; offsets: [number, number][] | null };
  charts: { title: string; series: PackedSeries[] }[];
  schedules: PackedSchedule[];
  colorings: Coloring[];
}

type Fact = [label: string, value: string];
type Tick = { at: number; text: string; below?: string };
