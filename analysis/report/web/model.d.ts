// The page's own objects.

type Content = Node | string | null | undefined | false | Content[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;
type CsvCell = string | number | null | undefined;

interface FabricNode {
  id: number;
  name: string;
  isSwitch: boolean;
  layer: number;
  domain: string;
  server: string;
  location: string;
  coordinates: number[];
  links: FabricLink[];
}

interface FabricLink {
  id: number;
  name: string;
  a: FabricNode;
  b: FabricNode;
  aPort: string;
  bPort: string;
  label: string;
  role: string;
  plane: number;
  rateGbps: number;
}

interface Fabric {
  family: string;
  nodes: FabricNode[];
  links: FabricLink[];
  nodesByName: Map<string, FabricNode>;
  linksByName: Map<string, FabricLink>;
}

/** The part of a fabric that is drawn. */
interface Scope {
  label: string;
  nodes: FabricNode[];
  /** The labels of the parts that were opened on the way to it. */
  route?: string[];
}

/** One node, or several folded together. */
interface Unit extends Scope {
  x: number;
  y: number;
  width: number;
  height: number;
  /** What a click opens. */
  opens?: Scope;
  /** A neighbour of the scope, drawn for context. */
  outside?: boolean;
  /** The links between its own nodes. */
  inner: FabricLink[];
}

/** The links that are drawn as one line. */
interface Edge {
  links: FabricLink[];
  path: string;
  /** It crosses much of the drawing, and stays in the background unless it is notable. */
  faint?: boolean;
  /** Where its badge goes. */
  x: number;
  y: number;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}
interface Caption {
  x: number;
  y: number;
  text: string;
  anchor?: string;
  turned?: boolean;
}

interface Scene {
  width: number;
  height: number;
  units: Unit[];
  edges: Edge[];
  frames: Box[];
  captions: Caption[];
  /** Paths that lead the eye and stand for no single link. */
  guides: string[];
  hint?: string;
}

/** Width and dashes tell styles apart without colour. */
interface LineStyle {
  label: string;
  colour: string;
  width: number;
  dash?: string;
}

interface Badge {
  text: string;
  colour: string;
  links: FabricLink[];
  node?: FabricNode;
}

interface Colouring {
  name: string;
  /** From the least to the most notable. A folded line takes the highest of its links. */
  styles: LineStyle[];
  rank(link: FabricLink): number;
  /** The figure behind the style. */
  column?: {name: string; value(link: FabricLink): number; describe(value: number): string};
  badges?: Badge[];
}

/** A finding at its place in the fabric. */
interface Incident extends Badge {
  finding: FindingData;
  /** Its style among those of the health colouring. */
  rank: number;
  /** The links that it names, or those of the node that it names. */
  reach: Set<FabricLink>;
}

interface Selected {
  links?: FabricLink[];
  node?: FabricNode;
  /** With its links. */
  server?: string;
}

interface MapView {
  /** From the whole fabric down to the part that is drawn. */
  trail: Scope[];
  selected: Selected;
  colouring: Colouring;
  plane?: number;
  probe?: Probe;
}

/** What a click elsewhere on the page can ask of the map. */
interface Explorer {
  /** Selects, and opens the part of the fabric that shows it. */
  reveal(selected: Selected): void;
  select(selected: Selected): void;
  /** Shows every hop of a probe, and keeps the selection. */
  trace(probe: Probe): void;
}

/** What a page knows about the fabric's parts. */
interface Inspection {
  facts?(link: FabricLink): [string, Content][];
  link?(link: FabricLink, explorer: Explorer): Content;
  links?(links: FabricLink[], explorer: Explorer): Content;
  node?(node: FabricNode, explorer: Explorer): Content;
  probe?(id: number): Probe | undefined;
}

interface Probe {
  /** Its place in ProbeData. */
  index: number;
  id: number;
  src: FabricNode;
  dst: FabricNode;
  title: string;
  isFollowUp: boolean;
  isOneWay: boolean;
  /** It is sprayed or hashed, or crosses a bundle. */
  hasOtherWays: boolean;
  /** In travel order: the request's, and the reply's unless that mirrors it. */
  ways: FabricLink[][];
  /** All that its packets may cross, each once. */
  links: FabricLink[];
}

/** Counts by period. */
interface PortCounter {
  port: string;
  name: string;
  counts: number[];
  frames?: number[];
}

interface ChartAxis {
  label: string;
  /** Its name in the CSV, with the unit. */
  column: string;
  format(value: number): string;
  log?: boolean;
  /** The axis reaches at least this far. A linear one always reaches zero, unless this is given. */
  span?: number[];
  ticks?: number[];
  whole?: boolean;
}

interface ChartPoint {
  x: number;
  y: number | null;
  low?: number | null;
  high?: number | null;
}
interface ChartSeries {
  name: string;
  points: ChartPoint[];
}

interface Chart {
  title: string;
  note?: string;
  x: ChartAxis;
  y: ChartAxis;
  series: ChartSeries[];
  /** Points stand alone, and are not joined. */
  scatter?: boolean;
  /** For the inspector's narrow column. */
  compact?: boolean;
  /** The title says what the only series is. */
  noLegend?: boolean;
  /** Stretches of x to shade. */
  bands?: number[][];
}

interface BarChart {
  title: string;
  note?: string;
  axis: ChartAxis;
  bars: {name: string; value: number; low?: number | null; high?: number | null}[];
}

interface Column<Row> {
  label: string;
  /** Its name in the CSV. */
  name: string;
  value(row: Row): CsvCell;
  format?(value: number): string;
  /** Shown in place of the value. */
  show?(row: Row): Content;
  /** Only in the CSV. */
  hidden?: boolean;
}
