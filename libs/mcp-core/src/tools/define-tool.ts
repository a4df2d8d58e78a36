import type { Principal } from '@quarterdeck/auth';
import type { Deadline, Settings } from '@quarterdeck/base';
import type { View } from '@quarterdeck/terminal';
import type * as z from 'zod';
import type { Outcome } from './outcome.js';

/** All four hints are required, so that none is forgotten. Read-only mode goes by the first. */
export interface Annotations {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint: boolean;
}

/** The annotations of a tool that only reads. */
export const READS: Annotations = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

/** The annotations of a tool that changes something. */
export function changes(hints: {
  destructive: boolean;
  idempotent: boolean;
  openWorld?: boolean;
}): Annotations {
  return {
    readOnlyHint: false,
    destructiveHint: hints.destructive,
    idempotentHint: hints.idempotent,
    openWorldHint: hints.openWorld ?? false,
  };
}

export interface Progress {
  message: string;
  done?: number;
  total?: number;
}

/** What a handler passes down to its services. */
export interface Call {
  /** Aborts on cancellation, disconnect, shutdown or the call's time limit. */
  signal: AbortSignal;
  /** When a wait should give up and report a warning. It leaves time to build the reply. */
  deadline: Deadline;
  progress: (update: Progress) => void;
  /**
   * Runs a change of several steps to its end. The signal handed in ignores cancellation, and the
   * server does not exit before the work is done.
   */
  uninterrupted: <T>(work: (signal: AbortSignal) => Promise<T>) => Promise<T>;
}

export interface ToolContext<Services> extends Call {
  services: Services;
  /** Who is calling. The runtime has checked that it may use this tool. */
  principal: Principal;
  /** A header of the HTTP request that carries this call. There are none on stdio or in a terminal. */
  header: (name: string) => string | undefined;
  /** This call's place in a trace, for a backend that continues it. */
  traceparent?: string;
}

interface Shortcut {
  summary: string;
  arguments: Record<string, unknown>;
  keeps: string[];
}

export interface Tool<
  Services,
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodObject = z.ZodObject,
> {
  name: string;
  title: string;
  description: string;
  /**
   * An argument named `timeout_seconds` sets the call's deadline. Unknown arguments are refused. An optional
   * argument that is sent as "" counts as absent, unless its schema gives "" a meaning with `.min(0)`.
   */
  input: Input;
  /** The shape of `data`. Fields that it does not name are dropped. */
  output: Output;
  annotations: Annotations;
  /**
   * The page that a client with MCP Apps shows for a call. The build makes it from
   * apps/mcp-views/src/servers/SERVER/NAME.tsx, where NAME is this value.
   */
  view?: string;
  /** The time limit without `timeout_seconds`: 45 unless given. */
  timeLimitSeconds?: number;
  /** Why the tool does not exist under these settings, as a next step; undefined when it does. */
  disabledBecause?(settings: Settings): string | undefined;
  /** False for a tool that can be called but is not listed. */
  isListed?(settings: Settings): boolean;
  cli?: {
    /** Verbs besides the tool's own name with dashes. */
    aliases?: string[];
    /** Further verbs, each of which fixes some `arguments`. It takes the positional ones and those that it `keeps`. */
    shortcuts?: Record<string, Shortcut>;
    /** Arguments that may be given without their flag, in order. By default the required ones. */
    positional?: string[];
    /**
     * What several values for the last positional argument mean: the `words` of one text, one call for `each`,
     * or the items of the argument that `list` names. By default they are refused.
     */
    several?: 'words' | 'each' | { list: string };
    /** A boolean argument under which `each` halts at the first failure. */
    haltsWith?: string;
    /** Whether a warning means that the job was not done, so that the command exits with 1. */
    isUndone?(data: z.output<Output>): boolean;
    /** The tool that runs instead when the first positional argument is left out. */
    withoutTarget?: string;
    /** Replaces the tables in piped output, and on a terminal if there is no `view`. */
    render?(this: void, data: z.output<Output>): string;
    /**
     * What a terminal shows under the message. By default that is all the data of a reading tool, and nothing
     * of a change. `inCommands` rewords advice of ours, about the row that is given, to name commands.
     */
    view?(this: void, data: z.output<Output>, inCommands: (advice: string, row?: object) => string): View;
    /** Offers `--follow`, for a tool that has `render` and takes back its `cursor`. */
    follows?: boolean;
  };
  handler(input: z.output<Input>, context: ToolContext<Services>): Promise<Outcome<z.input<Output>>>;
}

/**
 * Gives a `defineTool` that knows a server's services.
 *
 * @example
 * export const defineTool = toolsFor<Services>();
 * export const getTime = defineTool({
 *   name: 'get_time', title: 'Get the time', description: 'The time on the server.',
 *   input: z.object({}), output: z.object({ time: z.string() }), annotations: READS,
 *   handler: async (_, { services }) => ok('Read the clock.', { time: await services.clock.now() }),
 * });
 */
export function toolsFor<Services>(): <Input extends z.ZodObject, Output extends z.ZodObject>(
  tool: Tool<Services, Input, Output>,
) => Tool<Services, Input, Output> {
  return (tool) => tool;
}
