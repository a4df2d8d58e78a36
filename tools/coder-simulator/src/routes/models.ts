import { Hono } from 'hono';
import type { Organization } from '../model/catalog.js';
import type { Deployment } from '../model/deployment.js';
import { modelId, type Model } from '../model/models.js';
import { Refusal } from '../refusal.js';
import { pathOrganization } from './input.js';

const BUDGET_MICROS = 50_000_000;

const isEnabled = ({ enabled = true }: Model): boolean => enabled;

function modelsOf(deployment: Deployment, { name }: Organization): Model[] {
  return deployment.settings.models.filter(
    ({ organization = name }) => organization === name || !deployment.has('organizationModels'),
  );
}

/** The model with this id, or the default one. */
export function chooseModel(deployment: Deployment, organization: Organization, id?: string | null): Model {
  const model = modelsOf(deployment, organization)
    .filter(isEnabled)
    .find((model) => (id ? modelId(model) === id : model.isDefault));
  if (model) return model;
  throw new Refusal(400, id ? 'Invalid model config ID.' : 'No default chat model config is configured.');
}

export function modelRoutes(deployment: Deployment): Hono {
  const list = (organization: Organization) =>
    modelsOf(deployment, organization)
      .filter((model) => isEnabled(model) || deployment.settings.role === 'owner')
      .map((model) => ({
        id: modelId(model),
        model: model.model,
        display_name: model.displayName ?? model.model,
        enabled: isEnabled(model),
        is_default: model.isDefault ?? false,
        context_limit: 200_000,
        reasoning_efforts: deployment.has('efforts') ? model.efforts : undefined,
      }));

  const routes = new Hono();
  if (deployment.has('organizationModels'))
    routes.get('/api/v2/organizations/:organization/chats/models', (c) =>
      c.json({ models: list(pathOrganization(c, deployment)), providers: [], unsupported_providers: [] }),
    );
  else if (deployment.offers.chats.length > 0)
    routes.get('/api/experimental/chats/model-configs', (c) => c.json(list(deployment.defaultOrganization)));
  const { settings } = deployment;
  if (deployment.has('gatewayAccounting'))
    routes.get('/api/v2/users/me/ai/spend', (c) =>
      c.json({
        current_spend_micros: settings.usageLimit ? BUDGET_MICROS : 0,
        effective_budget: settings.usageLimit
          ? { spend_limit_micros: BUDGET_MICROS, limit_source: 'group' }
          : null,
        period_end: settings.usageLimit?.resetsAt,
      }),
    );
  return routes;
}
