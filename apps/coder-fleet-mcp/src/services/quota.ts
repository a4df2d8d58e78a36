import { AppError, isAppError } from '@quarterdeck/base';
import type { CoderClient } from '@quarterdeck/coder-client';
import { isUncertain, unlessStatus } from '@quarterdeck/coder-client/rules';
import type { Project } from '../repositories/project-repository.js';
import { once } from './once.js';

/**
 * The quota, as one call spends it. Coder accepts a workspace over quota and fails its build later,
 * and counts credits only as builds run, so a batch has to keep its own count.
 */
export class QuotaTracker {
  private readonly quotas = new Map<string, ReturnType<CoderClient['quota']>>();
  private readonly costs = new Map<string, Promise<number | undefined>>();

  constructor(
    private readonly coder: Pick<CoderClient, 'quota' | 'templates'>,
    private readonly signal: AbortSignal,
  ) {}

  async spend<T>(
    { organization_id: organization, active_version_id: version }: Project,
    isUsualSize: boolean,
    create: () => Promise<T>,
  ): Promise<T> {
    const { coder, signal } = this;
    const quota = organization
      ? await once(this.quotas, organization, () => coder.quota(organization, signal))
      : undefined;
    if (!quota) return create();
    const listed =
      (await once(this.costs, version, () =>
        unlessStatus(coder.templates.cost(version, signal), 400, 403, 404),
      )) ?? 0;
    // Another size may cost less, so only the least that it can cost is held against it.
    const cost = isUsualSize ? listed : Math.min(listed, 1);
    if (cost > 0 && quota.used + cost > quota.budget) {
      throw new AppError(
        'limit_exceeded',
        `The quota has no room: ${quota.used} of ${quota.budget} credits are taken, and this needs ${cost}. Nothing was created.`,
        {
          hint: 'Stop or delete other agents, or ask a Coder administrator for more credits.',
        },
      );
    }
    quota.used += cost;
    return create().catch((error: unknown) => {
      if (isAppError(error) && !isUncertain(error)) quota.used -= cost;
      throw error;
    });
  }
}
