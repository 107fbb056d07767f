// What the page uses of D3 version 5 and of newer browsers, for which Debian 12 ships no types.

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}

declare namespace d3 {
  interface Selection {
    call<Arguments extends unknown[]>(
      action: (selection: Selection, ...rest: Arguments) => void,
      ...rest: Arguments
    ): this;
  }
  function select(element: Element): Selection;

  interface Scale {
    (value: number): number;
    domain(): number[];
    domain(values: number[]): this;
    range(values: number[]): this;
    nice(count?: number): this;
    ticks(count?: number): number[];
  }
  function scaleLinear(): Scale;
  function scaleLog(): Scale;

  interface Axis {
    (selection: Selection): void;
    tickValues(values: number[]): this;
    tickFormat(format: (value: number) => string): this;
    tickSize(pixels: number): this;
    tickPadding(pixels: number): this;
  }
  function axisBottom(scale: Scale): Axis;
  function axisLeft(scale: Scale): Axis;

  function line(): (points: number[][]) => string | null;
  interface SymbolType {
    draw: unknown;
  }
  const symbols: SymbolType[];
  interface SymbolShape {
    (): string;
    type(type: SymbolType): this;
    size(area: number): this;
  }
  function symbol(): SymbolShape;

  interface Body {
    x?: number;
    y?: number;
  }
  interface Force {
    strength(value: number): this;
  }
  interface Simulation {
    force(name: string, force: Force): this;
    stop(): this;
    tick(count: number): this;
  }
  function forceSimulation(bodies: Body[]): Simulation;
  function forceLink(links: {source: Body; target: Body}[]): Force;
  function forceManyBody(): Force;
  function forceX(): Force;
  function forceY(): Force;

  function format(specifier: string): (value: number) => string;
  function csvFormatRows(rows: string[][]): string;
  function range(stop: number): number[];
  function sum<T>(items: T[], value?: (item: T) => number): number;
  function mean<T>(items: T[], value?: (item: T) => number | null): number | undefined;
  function median<T>(items: T[], value?: (item: T) => number | null): number | undefined;
  function min<T>(items: T[], value?: (item: T) => number | null): number | undefined;
  function max<T>(items: T[], value?: (item: T) => number | null): number | undefined;
}
