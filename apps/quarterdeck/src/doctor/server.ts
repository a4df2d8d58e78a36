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
  type Settings,
} from '@quarterdeck/base';
import { findBin, type Manifest, readManifest } from '@quarterdeck/mcp-core';
import type { Context } from '../context.js';
import { runBin } from '../run-bin.js';
import { ASSISTANT } from '../servers.js';

/** @limit Each step of `doctor`'s handshake with a server. A slower one is an error. */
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

/** The checks of a bin's own `doctor`. */
async function ownChecks(bin: string, env: Environment, signal: AbortSignal): Promise<Check[]> {
  const { printed: report } = await runBin(bin, ['doctor', '--json'], { env, signal, timeout: DOCTOR_MS });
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

/** Whether nobody has set a server up. Whoever gave it a secret of its own means to use it. */
function isUnused({ name, backend, problem, settings: specs = [] }: Manifest, settings: Settings): boolean {
  const isCommon = (setting: string): boolean => settings.specs.some((spec) => spec.name === setting);
  const lacksBackend = problem
    ? problem.reason === 'not_set'
    : name === 'supervisord-mcp' && backend?.origin !== 'configured';
  return (
    lacksBackend && !specs.some((spec) => spec.secret && !isCommon(spec.name) && settings.originOf(spec))
  );
}

const isError = ({ status }: Check): boolean => status === 'error';

export async function checkServer(
  name: string,
  settings: Settings,
  env: Environment,
  mustBeSetUp: boolean,
  { root, signal }: Context,
): Promise<Check[]> {
  try {
    const bin = findBin(root, name);
    const [handshake, checks] = await Promise.all([
      checkHandshake(bin, env, signal),
      ownChecks(bin, env, signal),
    ]);
    if (![handshake, ...checks].some(isError)) return [handshake, ...checks];
    // If a setting keeps the server from starting, this throws an error that names it.
    const manifest = await readManifest(bin, env, signal);
    if (mustBeSetUp || !isUnused(manifest, settings)) return [handshake, ...checks];
    // Few people use all four servers, so the backend of an unused one is no failure.
    return [
      handshake,
      ...checks.map((check): Check => (isError(check) ? { ...check, status: 'warning' } : check)),
    ];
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
