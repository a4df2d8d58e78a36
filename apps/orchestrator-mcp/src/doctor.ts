import { type Check, countOf, isToolError } from '@quarterdeck/mcp-core';
import type { Services } from './services.js';

export async function doctor(services: Services, signal: AbortSignal): Promise<Check[]> {
  const coordinator = await services.coordinator(signal);
  const health = await coordinator.health(signal);
  return [
    { name: 'coordinator', status: 'ok', detail: `${coordinator.address} is ${health}` },
    await checkSome(
      'blueprints',
      'active blueprint',
      "Add one to the coordinator's agents folder.",
      async () => (await coordinator.listBlueprints([], signal)).filter(({ status }) => status === 'active'),
    ),
    await checkSome(
      'runners',
      'live runner',
      'Start a runner: without one, sessions stay pending.',
      async () => (await coordinator.listRunners(signal)).filter(({ status }) => status !== 'stale'),
    ),
  ];
}

async function checkSome(
  name: string,
  noun: string,
  repair: string,
  list: () => Promise<unknown[]>,
): Promise<Check> {
  try {
    const { length } = await list();
    const detail = countOf(length, noun);
    return length > 0 ? { name, status: 'ok', detail } : { name, status: 'warning', detail, repair };
  } catch (error) {
    if (!isToolError(error)) throw error;
    return { name, status: 'error', detail: error.message, repair: error.hint };
  }
}
