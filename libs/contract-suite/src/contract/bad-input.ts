import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Envelope, Manifest } from '@quarterdeck/mcp-core';
import {
  around,
  badJson,
  type BadJson,
  MAX_REFUSAL_BYTES,
  REFUSAL_CAP_MS,
  sendBody,
  SMALL_HEAP,
  unreadableJson,
} from '@quarterdeck/testing';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Connection } from '../clients.js';
import { connectForTest, type ContractSubject, manifestOf } from './subject.js';
import { stallingBackend } from './tools.js';

interface RpcReply {
  error?: { code: number };
  result?: { structuredContent?: Envelope };
}

const METHODS = [
  'initialize',
  'tools/list',
  'tools/call',
  'resources/read',
  'prompts/get',
  'completion/complete',
  'subscriptions/listen',
  'notifications/cancelled',
];

/** Sends text past the client, which would refuse to write it, and gives the reply's JSON. */
function rawSender({ url, token, server }: Connection): (message: string) => Promise<string> {
  if (url) {
    return async (message) => {
      const { status, text } = await sendBody(url, message, {
        headers: { authorization: `Bearer ${token}` },
      });
      expect([200, 400, 413]).toContain(status);
      return /^data: (.*)/m.exec(text)?.[1] ?? text;
    };
  }
  const lines = createInterface(server.child.stdout);
  return async (message) => {
    server.child.stdin.write(`${message}\n`);
    const [line] = (await once(lines, 'line', { signal: AbortSignal.timeout(REFUSAL_CAP_MS) })) as [string];
    return line;
  };
}

/** Each argument of the tool, with a value that no argument may take. */
function badArguments({ inputSchema }: Manifest['tools'][number]): fc.Arbitrary<[string, BadJson]> {
  const { deep, deepInString, wide } = badJson;
  return fc.constantFrom('unknown', ...Object.keys(inputSchema.properties)).chain((name) => {
    const isText = inputSchema.properties[name]?.type === 'string';
    return fc.tuple(fc.constant(name), fc.oneof(deep, wide, unreadableJson, isText ? deep : deepInString));
  });
}

export function badInputContract(subject: ContractSubject, transport: 'stdio' | 'http'): void {
  const { bin, stalledEnv } = subject;

  it('refuses deep, huge and malformed JSON in every part of a message and every tool, and lives', async () => {
    const backend = await stallingBackend();
    const env = { ...stalledEnv(backend.address), ...SMALL_HEAP };
    const { tools } = await manifestOf(subject);
    const connection = await connectForTest(bin, { env, transport });
    const send = rawSender(connection);
    const expectRefusal = async (bad: BadJson, build: (hole: string) => object): Promise<void> => {
      const text = await send(around(bad, (hole) => ({ jsonrpc: '2.0', id: 'bad', ...build(hole) })));
      expect(text.length).toBeLessThan(MAX_REFUSAL_BYTES);
      const { error, result } = JSON.parse(text) as RpcReply;
      // A tool that a setting turns on is refused before its arguments are read.
      const refusals = [-32700, -32600, 'invalid_input', 'not_configured'];
      expect(refusals).toContain(error?.code ?? result?.structuredContent?.error?.code);
    };

    const places = fc.constantFrom('id', 'method', 'params', 'jsonrpc');
    const inMessage = fc.asyncProperty(
      fc.constantFrom(...METHODS),
      places,
      unreadableJson,
      (method, place, bad) => expectRefusal(bad, (hole) => ({ method, [place]: hole })),
    );
    await fc.assert(inMessage, { seed: 1, numRuns: 25, endOnFailure: true });
    for (const [seed, tool] of tools.entries()) {
      const inTool = fc.asyncProperty(badArguments(tool), ([name, bad]) =>
        expectRefusal(bad, (hole) => ({
          method: 'tools/call',
          params: { name: tool.name, arguments: { [name]: hole } },
        })),
      );
      await fc.assert(inTool, { seed, numRuns: 6, endOnFailure: true });
    }

    expect(backend.sockets).toEqual([]);
    expect((await connection.client.listTools()).tools).toHaveLength(connection.tools.length);
  });
}
