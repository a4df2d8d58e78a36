import { AppError, unknownName } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { callerOf } from '../caller.js';
import type { FacadeCall } from '../define-tool.js';

/** Throws why a blueprint cannot be started: it is broken, disabled or unknown. */
export async function checkBlueprint(
  coordinator: CoordinatorClient,
  name: string,
  call: FacadeCall,
): Promise<void> {
  const { signal, services } = call;
  const blueprint = await coordinator.getBlueprint(name, signal);
  if (blueprint?.status === 'active') return;
  if (blueprint?.problem) {
    const { path, cause } = blueprint.problem;
    const shown = services.redactor.mask(cause, { byShape: true, maxLength: 1000 });
    throw new AppError('not_configured', `The blueprint "${name}" is broken: ${path}: ${shown}`, {
      hint: 'Repair that file, or use another blueprint.',
    });
  }
  const offered = (await coordinator.listBlueprints(callerOf(call).tags, signal)).filter(
    ({ status }) => status === 'active',
  );
  const unknown = unknownName(
    'blueprint',
    name,
    offered.map((other) => other.name),
    'Call list_agent_blueprints for all of them.',
  );
  throw blueprint
    ? new AppError('not_found', `The blueprint "${name}" is disabled.`, { hint: unknown.hint })
    : unknown;
}
