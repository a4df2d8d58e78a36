import net from 'node:net';
import { isRecord, parseJson } from '@quarterdeck/base';
import { jsonBytes } from '@quarterdeck/mcp-core';
import { expect, it, onTestFinished } from 'vitest';
import type { ConnectOptions } from '../clients.js';
import { checkAttention } from './attention.js';
import { portabilityProblems } from './portability.js';
import { checkPrompts } from './prompts.js';
import { connectForTest, type ContractBackend, type ContractSubject, manifestOf, nameOf } from './subject.js';
import { checkViews } from './views.js';

/** Every definition takes room in the model's context, in every conversation. */
const MAX_LISTED_TOOLS = 20;
const MAX_MEDIAN_TOOL_BYTES = 700;

export async function openBackend(subject: ContractSubject): Promise<ContractBackend> {
  const backend = await subject.backend();
  onTestFinished(async () => void (await backend.close?.()));
  return backend;
}

/** A loopback address that accepts connections and never answers. */
export async function stallingBackend(): Promise<{ address: string; sockets: net.Socket[] }> {
  const sockets: net.Socket[] = [];
  const server = net.createServer((socket) => sockets.push(socket.on('error', () => undefined).resume()));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.close();
    sockets.forEach((socket) => socket.destroy());
  });
  return { address: `127.0.0.1:${(server.address() as net.AddressInfo).port}`, sockets };
}

/** Runs the backend's scenario, which calls every tool. */
export function scenarioContract(subject: ContractSubject, route: ConnectOptions): void {
  const { bin } = subject;

  it('lists portable tools, answers each within its schema, and leaks no secret', async () => {
    const backend = await openBackend(subject);
    const env = { ...backend.env, LOG_LEVEL: 'debug' };
    const session = await connectForTest(bin, { ...route, env });
    const { tools, call, client, server, token, close } = session;
    expect(tools.flatMap((tool) => portabilityProblems(nameOf(subject), tool))).toEqual([]);

    expect(tools.length).toBeLessThanOrEqual(MAX_LISTED_TOOLS);
    const sizes = tools
      .map(({ name, description, inputSchema }) => jsonBytes({ name, description, inputSchema }))
      .sort((a, b) => a - b);
    expect(sizes[Math.floor(sizes.length / 2)]).toBeLessThanOrEqual(MAX_MEDIAN_TOOL_BYTES);

    const answers: unknown[] = [];
    const succeeded = new Set<string>();
    await backend.scenario(async (tool, args, options) => {
      const answer = await call(tool, args, options);
      answers.push(answer);
      if (answer.success) succeeded.add(tool);
      return answer;
    });
    expect(tools.map(({ name }) => name).filter((name) => !succeeded.has(name))).toEqual([]);

    if (client.getServerCapabilities()?.prompts) expect(await checkPrompts(client)).not.toEqual([]);

    answers.push(await checkAttention(session, await manifestOf(subject)));

    const secrets = [token, ...backend.secrets];
    for (const { name } of tools) {
      // An error quotes what it refuses, so this also offers each secret a way out.
      for (const secret of secrets) {
        const answer = await call(name, { [secret.slice(0, 99)]: secret });
        expect(answer.error?.code).toBe('invalid_input');
        answers.push(answer);
      }
    }
    await expect(call('no_such_tool')).rejects.toThrow(/No tool is named/);

    await close();
    const { stdout, stderr } = server.output;
    const everything = JSON.stringify([tools, answers]) + stdout + stderr;
    expect(secrets.filter((secret) => everything.includes(secret))).toEqual([]);
    const linesOf = (text: string): unknown[] =>
      text
        .split('\n')
        .filter(Boolean)
        .map((line) => parseJson(line) ?? line);
    expect(linesOf(stdout).filter((line) => !isRecord(line) || line.jsonrpc !== '2.0')).toEqual([]);
    expect(linesOf(stderr).filter((line) => !isRecord(line))).toEqual([]);
    const audited = linesOf(stderr).flatMap((line) =>
      isRecord(line) && line.msg === 'audit' && line.status !== 'error' ? [line.tool] : [],
    );
    expect(audited).toEqual(
      expect.arrayContaining(tools.filter((tool) => !tool.annotations.readOnlyHint).map(({ name }) => name)),
    );
    expect(await server.exited).toBe(0);
  });
}

/** What must hold for each transport with each generation of client. */
export function routeContract(subject: ContractSubject, route: ConnectOptions): void {
  it('in read-only mode neither lists nor runs a change, serves its views, and ends a cancelled call', async () => {
    const { address, sockets } = await stallingBackend();
    const env = { ...subject.stalledEnv(address), LOG_LEVEL: 'debug' };
    const [{ probe, tools }, session] = await Promise.all([
      manifestOf(subject),
      connectForTest(subject.bin, { ...route, env, args: ['--read-only'] }),
    ]);
    const { call, server } = session;

    const controller = new AbortController();
    const pending = call(probe.tool, probe.arguments, { signal: controller.signal });
    await expect.poll(() => sockets.length).toBeGreaterThan(0);
    controller.abort();
    await expect(pending).rejects.toThrow();
    expect(await server.logLine('call')).toMatchObject({ tool: probe.tool, cancelled: true });

    const reads = tools.filter((tool) => tool.listed && tool.annotations.readOnlyHint);
    expect(session.tools).toEqual(reads.map(({ listed: _, ...listing }) => listing));
    for (const { name } of tools.filter((tool) => !tool.annotations.readOnlyHint)) {
      expect((await call(name)).error?.code).toBe('forbidden');
    }
    await checkViews(session);
  });
}
