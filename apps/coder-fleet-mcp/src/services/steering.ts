import { AppError, listSome, unknownName } from '@quarterdeck/base';
import type { Model, TurnOptions } from '@quarterdeck/coder-client';
import type { Steering } from '../agent.js';
import type { Offer } from '../repositories/agent-repository.js';
import { isNamed } from '../repositories/project-repository.js';

/** Coder refuses a chat when it has no default model and none is named, so the first one stands in. */
export function modelInPlaceOfDefault({ models = [] }: Offer): Model | undefined {
  return models.some(({ is_default }) => is_default) ? undefined : models[0];
}

function findModel(wanted: string, models: Model[] | undefined): Model {
  if (!models) {
    throw new AppError('forbidden', 'Coder does not show you its models.', { hint: 'Leave model out.' });
  }
  const titled = models.filter(({ id, display_name }) => isNamed(wanted, id, display_name));
  const matches = titled.length > 0 ? titled : models.filter(({ model }) => isNamed(wanted, model));
  if (matches.length > 1) {
    throw new AppError('ambiguous', `${matches.length} models are named "${wanted}".`, {
      hint: `Use the id of one: ${matches.map(({ id, model, display_name = model }) => `${id} (${display_name})`).join(', ')}.`,
    });
  }
  if (matches[0]) return matches[0];
  const names = models.map(({ model }) => model);
  throw unknownName('model', wanted, names, `The models are ${listSome(names, 20)}.`);
}

/** `usual` is the model that would run if none is named, where that is known. */
export function turnOptions(
  { model: wanted, effort, plan }: Steering,
  offer: Offer,
  usual?: Model,
): { options: TurnOptions; caveat?: string } {
  if (offer.kind === 'task') {
    if (!wanted && !effort && !plan) return { options: {} };
    const cause = offer.refusal ? `${offer.refusal.message} A task is left, and it` : 'A task';
    throw new AppError('invalid_input', `${cause} takes no model, effort or plan. Nothing was done.`, {
      hint: "Leave them out: a task's agent is set up by its template.",
    });
  }
  if (plan && offer.lacksPlanMode) {
    throw new AppError(
      'invalid_input',
      'This Coder has no plan mode, and the agent would act at once. Nothing was done.',
      {
        hint: 'Leave plan out and ask for a plan in the text, or upgrade Coder to 2.33.',
      },
    );
  }
  const named = wanted === undefined ? undefined : findModel(wanted, offer.models);
  const { model, reasoning_efforts: efforts = [] } = named ?? usual ?? {};
  if (effort && efforts.length > 0 && !efforts.includes(effort)) {
    throw new AppError('invalid_input', `The model ${model} has no effort "${effort}".`, {
      hint: `Use one of: ${efforts.join(', ')}.`,
    });
  }
  const plan_mode = plan ? 'plan' : '';
  const isIgnored = effort && model && efforts.length === 0;
  return {
    options: {
      model_config_id: named?.id,
      reasoning_effort: effort,
      ...(plan !== undefined && { plan_mode }),
    },
    caveat: isIgnored ? `The model ${model} lists no efforts, so Coder ignores effort.` : undefined,
  };
}
