import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import type { Session } from '@quarterdeck/contract-suite';

/** A measurement, and the one from the same run that it is judged against. */
export interface Figure {
  name: string;
  unit: 'ms' | 'MB' | 'requests' | 'bytes';
  value: number;
  baseline: number;
  /** The highest `value / baseline` that passes. A figure without one is only shown. */
  target?: number;
}

/** Registers a step for the end of the benchmark. The last one registered runs first. */
export type Defer = (cleanUp: () => unknown) => void;

/** The default export of each file in benchmarks/. The file also exports its `method`, in a few sentences. */
export type Benchmark = (defer: Defer) => Promise<Figure[]>;

export async function withCleanUp<T>(work: (defer: Defer) => Promise<T>): Promise<T> {
  const steps: (() => unknown)[] = [];
  try {
    return await work((step) => steps.unshift(step));
  } finally {
    for (const step of steps) await step();
  }
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of each probe's readings. The probes take turns, so a busy moment slows them all alike. */
export async function medians<Name extends string>(
  probes: Record<Name, () => Promise<number>>,
  { warmUp, samples }: { warmUp: number; samples: number },
): Promise<Record<Name, number>> {
  const series = (Object.keys(probes) as Name[]).map((name) => ({ name, readings: [] as number[] }));
  for (let round = 0; round < warmUp + samples; round++) {
    for (const { name, readings } of series) readings.push(await probes[name]());
  }
  const middle = (readings: number[]): number | undefined =>
    readings.slice(warmUp).sort((a, b) => a - b)[Math.floor(samples / 2)];
  return Object.fromEntries(series.map(({ name, readings }) => [name, middle(readings)])) as Record<
    Name,
    number
  >;
}

/** A whole MCP call through the SDK's client alone: the tests' own `call` also validates the reply a second time. */
export function timedCall({ client }: Session, name: string, args = {}, isError = false): Promise<number> {
  return timed(async () => {
    const result = await client.callTool({ name, arguments: args });
    if (result.isError !== isError) throw new Error(`${name}: ${JSON.stringify(result.content)}`);
  });
}

export const memoryMb = (pid: number | undefined): number =>
  Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;

/** The most that the process has ever held. It needs Linux. */
export const peakMemoryMb = (pid: number | undefined): number =>
  Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
