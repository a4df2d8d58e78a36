import path from 'node:path';
import type { Repository } from '../git/repository.js';
import { Bubblewrap } from './bubblewrap.js';
import { stateOfCheckout } from './private-records.js';
import { Sandbox, type SandboxPlan } from './sandbox.js';

/** Puts the checkout of a merge into a sandbox, as it holds the agent's code. */
export async function sandboxOfMerge(
  repository: Repository,
  { folder, commit }: { folder: string; commit: string },
  plan: Pick<SandboxPlan, 'rules' | 'groups' | 'onBlocked'>,
): Promise<Sandbox> {
  const { machine, place } = repository;
  await repository.confine(folder, commit);
  return new Sandbox({
    ...plan,
    machine,
    bubblewrap: await Bubblewrap.on(machine),
    folder,
    mounts: (await repository.privateOf(folder))!.mounts,
    project: place.root,
    state: path.join(stateOfCheckout(machine, folder), 'commands'),
    keepsTemporary: true,
    programs: [],
  });
}
