import { execFile } from 'node:child_process';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import {
  type Check,
  countOf,
  type Environment,
  findBin,
  isRecord,
  messageOf,
  packageInfo,
  parseJson,
  readManifest,
  ToolError,
} from '@quarterdeck/mcp-core';
import { failedCheck } from '@quarterdeck/mcp-core/cli';
import type { Context } from '../context.js';

const HANDSHAKE_MS = 30_000;
/** Longer than a server's own doctor allows itself. */
const DOCTOR_MS = 60_000;

/** Starts the server as an MCP client does, and lists its tools. */
async function shakeHands(bin: string, env: Environment, signal: AbortSignal): Promise<Check> {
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
    return { name: 'handshake', status: 'ok', detail: `${countOf(tools.length, 'tool')} over stdio` };
  } catch (error) {
    return failedCheck(
      'handshake',
      new ToolError('upstream', messageOf(error), { hint: `\`node ${bin}\` shows why.` }),
    );
  } finally {
    await client.close();
  }
}

/** A server's doctor exits with 1 when a check fails, and has printed them all the same. */
async function ownChecks(bin: string, env: Environment, signal: AbortSignal): Promise<Check[]> {
  const report = await new Promise((resolve) =>
    execFile(process.execPath, [bin, 'doctor', '--json'], { env, signal, timeout: DOCTOR_MS }, (_, stdout) =>
      resolve(parseJson(stdout)),
    ),
  );
  if (isRecord(report) && Array.isArray(report.checks)) return report.checks as Check[];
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
  env: Environment,
  mustBeSetUp: boolean,
  { root, signal }: Context,
): Promise<Check[]> {
  try {
    const bin = findBin(root, name);
    const [{ backend, problem }, handshake, checks] = await Promise.all([
      readManifest(bin, env, signal),
      shakeHands(bin, env, signal),
      ownChecks(bin, env, signal),
    ]);
    // Few people use all four servers, so the backend of one that nobody has set up is no failure.
    const isUnused = problem
      ? / is not set\./.test(problem.message)
      : name === 'supervisord-mcp' && backend?.origin !== 'configured';
    const judged = checks.map((check): Check =>
      isUnused && !mustBeSetUp && check.status === 'error' ? { ...check, status: 'warning' } : check,
    );
    return [handshake, ...judged.filter((check) => check.name !== 'settings' || check.status !== 'ok')];
  } catch (error) {
    return [failedCheck('program', error)];
  }
}
