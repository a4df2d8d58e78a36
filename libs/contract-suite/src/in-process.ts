import { LOCAL_USER, type Principal } from '@quarterdeck/auth';
import { createContext, Settings } from '@quarterdeck/base';
import {
  listingOf,
  type Progress,
  Runtime,
  type ServerDefinition,
  withCommonSettings,
} from '@quarterdeck/mcp-core';
import { cleanEnvironment } from '@quarterdeck/testing';
import { type Answer, checkReply } from './replies.js';

interface TestCallOptions {
  principal?: Principal;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  progress?: (update: Progress) => void;
}

export interface OpenServer<Services> {
  runtime: Runtime<Services>;
  /** Every log line so far. */
  logs: string[];
  call: (tool: string, args?: Record<string, unknown>, options?: TestCallOptions) => Promise<Answer>;
  close: () => Promise<void>;
}

/** A server's tools in this process, with no transport. Each reply is checked against its output schema. */
export function openServer<Services>(
  definition: ServerDefinition<Services>,
  env: Record<string, string> = {},
): OpenServer<Services> {
  const logs: string[] = [];
  const settings = new Settings({
    program: definition.name,
    specs: withCommonSettings(definition.settings),
    env: cleanEnvironment(env),
  });
  const runtime = new Runtime(definition, createContext(settings, { write: (line) => logs.push(line) }));
  const listings = new Map(definition.tools.map((tool) => [tool.name, listingOf(tool)]));
  return {
    runtime,
    logs,
    async call(tool, args = {}, { headers, ...options } = {}) {
      const header = (name: string): string | undefined => new Headers(headers).get(name) ?? undefined;
      const { envelope, text } = await runtime.call(tool, args, {
        principal: LOCAL_USER,
        ...options,
        header,
      });
      return checkReply(listings.get(tool)!, envelope, text);
    },
    close: () => runtime.close(),
  };
}
