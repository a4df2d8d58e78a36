import { execFile } from 'node:child_process';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import {
  AppError,
  type Check,
  countOf,
  type Environment,
  failedCheck,
  isRecord,
  messageOf,
  packageInfo,
  parseJson,
  type Settings,
} from '@quarterdeck/base';
import { findBin, readManifest } from '@quarterdeck/mcp-core';
import type { Context } from '../context.js';
import { ASSISTANT } from '../servers.js';

const HANDSHAKE_MS = 30_000;
/** Longer than a server's own doctor allows itself. */
const DOCTOR_MS = 60_000;

/** Starts the server as an MCP client does, and lists its tools. */
async function checkHandshake(bin: string, env: Environment, signal: AbortSignal): Promise<Check> {
  const client = new Client({ name: 'quarterdeck', version: packageInfo().version });
  const options = { timeout: HANDSHAKE_MS, signal };
  try {
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args: [bin],
        env: env as Record<string, string>,
        stderr: 'ignore',
      }),
      options,
    );
    const { tools } = await client.listTools({}, options);
    const found = { name: 'handshake', detail: `${countOf(tools.length, 'tool')} over stdio` };
    return tools.length > 0
      ? { ...found, status: 'ok' }
      : { ...found, status: 'warning', repair: 'Add one of its tools to MCP_TOOLS, or remove that setting.' };
  } catch (error) {
    return failedCheck(
      'handshake',
      new AppError('upstream', messageOf(error), { hint: `\`node ${bin}\` shows why.` }),
    );
  } finally {
    await client.close();
  }
}

/** A bin's doctor exits with 1 when a check fails, and has printed them all the same. */
async function ownChecks(bin: string, env: Environment, signal: AbortSignal): Promise<Check[]> {
  const report = await new Promise((resolve) =>
    execFile(process.execPath, [bin, 'doctor', '--json'], { env, signal, timeout: DOCTOR_MS }, (_, stdout) =>
      resolve(parseJson(stdout)),
    ),
  );
  if (isRecord(report) && Array.isArray(report.checks))
    // Sound settings are reported once, for all parts.
    return (report.checks as Check[]).filter(({ name, status }) => name !== 'settings' || status !== 'ok');
  return [
    {
      name: 'backend',
      status: 'error',
      detail: 'Its checks gave no answer.',
      repair: `\`node ${bin} doctor\` shows why.`,
    },
  ];
}

export async function checkServer(
  name: string,
  settings: Settings,
  env: Environment,
  mustBeSetUp: boolean,
  { root, signal }: Context,
): Promise<Check[]> {
  try {
    const bin = findBin(root, name);
    const [{ backend, problem, settings: specs = [] }, handshake, checks] = await Promise.all([
      readManifest(bin, env, signal),
      checkHandshake(bin, env, signal),
      ownChecks(bin, env, signal),
    ]);
    const isCommon = (setting: string): boolean => settings.specs.some((spec) => spec.name === setting);
    // Few people use all four servers, so the backend of one that nobody has set up is no failure.
    // Whoever gave a server a secret of its own means to use it.
    const lacksBackend = problem
      ? problem.reason === 'not_set'
      : name === 'supervisord-mcp' && backend?.origin !== 'configured';
    const isUnused =
      lacksBackend && !specs.some((spec) => spec.secret && !isCommon(spec.name) && settings.originOf(spec));
    const judged = checks.map((check): Check =>
      isUnused && !mustBeSetUp && check.status === 'error' ? { ...check, status: 'warning' } : check,
    );
    return [handshake, ...judged];
  } catch (error) {
    return [failedCheck('program', error)];
  }
}

export async function checkAssistant(env: Environment, { root, signal }: Context): Promise<Check[]> {
  try {
    return await ownChecks(findBin(root, ASSISTANT), env, signal);
  } catch (error) {
    return [failedCheck('program', error)];
  }
}
