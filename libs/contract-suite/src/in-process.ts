import { LOCAL_USER, type Principal } from '@quarterdeck/auth';
import { AppError, createContext, Settings } from '@quarterdeck/base';
import {
  ATTENTION_URI,
  AttentionPage,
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
  /** The first page of `quarterdeck://attention`. It rejects with the server's error. */
  attention: (principal?: Principal) => Promise<AttentionPage>;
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
      return checkReply(listingOf(runtime.catalogue.find(tool)), envelope, text);
    },
    async attention(principal = LOCAL_USER) {
      const { envelope, text } = await runtime.resources.read(ATTENTION_URI, { principal });
      if (envelope.error) throw new AppError(envelope.error.code, envelope.error.message, envelope.error);
      return AttentionPage.parse(JSON.parse(text));
    },
    close: () => runtime.close(),
  };
}
