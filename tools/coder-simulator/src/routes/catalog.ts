import { Hono, type Context } from 'hono';
import type { Organization, Template, Version } from '../model/catalog.js';
import type { Deployment } from '../model/deployment.js';
import { found } from '../refusal.js';
import { isOrganization, pathId, pathOrganization, pathUser, search } from './input.js';

const NO_QUOTA_LICENCE = -1;

/** Users, organizations, quota, templates and their versions. */
export function catalogRoutes(deployment: Deployment): Hono {
  const times = { created_at: deployment.createdAt, updated_at: deployment.createdAt };
  const organizationJson = (organization: Organization) => ({
    ...organization,
    ...times,
    icon: '',
    description: '',
  });
  const templateJson = ({ id, name, displayName, organization, active, ...policy }: Template) => ({
    id,
    name,
    ...times,
    display_name: displayName,
    description: `Simulated ${name} environment`,
    icon: '',
    organization_id: organization.id,
    organization_name: organization.name,
    organization_display_name: organization.display_name,
    provisioner: 'terraform',
    active_version_id: active.id,
    deprecated: false,
    deprecation_message: '',
    allow_user_cancel_workspace_jobs: true,
    require_active_version: policy.requireActiveVersion,
    agents_allowed: deployment.has('agentsAllowed') ? policy.agentsAllowed : undefined,
  });
  const versionJson = ({ id, name, template }: Version) => ({
    id,
    name,
    ...times,
    template_id: template.id,
    organization_id: template.organization.id,
    archived: false,
  });
  const template = (c: Context) => {
    const id = pathId(c);
    return found(deployment.templates.find((row) => row.id === id));
  };
  const version = (c: Context) => {
    const id = pathId(c);
    return found(deployment.versions.find((row) => row.id === id));
  };
  const templatesOf = (c: Context) => {
    const organization = pathOrganization(c, deployment);
    return deployment.templates.filter((row) => row.organization === organization);
  };
  const matching = (c: Context, templates: Template[]) =>
    search(c, templates, {
      subject: 'template',
      lists: ['ids'],
      bareWord: (word) => [['name', word]],
      filters: {
        name: (row, value) => row.name.toLowerCase().includes(value),
        exact_name: (row, value) => row.name.toLowerCase() === value,
        display_name: (row, value) => row.displayName.toLowerCase().includes(value),
        exact_display_name: (row, value) => row.displayName.toLowerCase() === value,
        organization: (row, value) => isOrganization(row.organization, value),
        ids: (row, value) => row.id === value,
        deprecated: (_, value) => value === 'false',
        ...(deployment.has('agentsAllowed') && {
          'agents-allowed': (row: Template, value: string) => String(row.agentsAllowed) === value,
        }),
        ...(deployment.offers.tasks.length > 0 && {
          'has-ai-task': (row: Template, value: string) => String(row.runsTasks) === value,
        }),
      },
    }).map(templateJson);

  return new Hono()
    .get('/buildinfo', (c) =>
      c.json({
        version: `${deployment.offers.version}+simulated`,
        dashboard_url: new URL(c.req.url).origin,
        deployment_id: deployment.id,
      }),
    )
    .get('/users/:user', (c) => {
      const user = pathUser(c, deployment);
      const role = user === deployment.me ? deployment.settings.role : 'member';
      return c.json({
        ...user,
        ...times,
        email: `${user.username}@example.com`,
        status: 'active',
        roles: role === 'owner' ? [{ name: 'owner', display_name: 'Owner' }] : [],
        is_service_account: role === 'service-account' || undefined,
        organization_ids: deployment.organizations.map(({ id }) => id),
      });
    })
    .on('GET', ['/organizations', '/users/:user/organizations'], (c) =>
      c.json(deployment.organizations.map(organizationJson)),
    )
    .get('/organizations/:organization', (c) => c.json(organizationJson(pathOrganization(c, deployment))))
    .get('/organizations/:organization/members/:user/workspace-quota', (c) => {
      const { quota = NO_QUOTA_LICENCE } = deployment.settings;
      return c.json({
        credits_consumed: deployment.creditsConsumed(
          pathUser(c, deployment),
          pathOrganization(c, deployment),
        ),
        budget: quota,
      });
    })
    .get('/organizations/:organization/templates', (c) => c.json(matching(c, templatesOf(c))))
    .get('/organizations/:organization/templates/:name', (c) =>
      c.json(
        templateJson(
          found(templatesOf(c).find(({ name }) => name.toLowerCase() === c.req.param('name').toLowerCase())),
        ),
      ),
    )
    .get('/templates', (c) => c.json(matching(c, deployment.templates)))
    .get('/templates/:id', (c) => c.json(templateJson(template(c))))
    .get('/templates/:id/versions', (c) =>
      c.json([template(c).previous, template(c).active].map(versionJson)),
    )
    .get('/templateversions/:id', (c) => c.json(versionJson(version(c))))
    .get('/templateversions/:id/resources', (c) =>
      c.json([{ name: version(c).template.name, workspace_transition: 'start', daily_cost: 1, agents: [] }]),
    )
    .get('/templateversions/:id/external-auth', (c) => {
      const { externalAuth: id } = version(c).template;
      if (!id) return c.json([]);
      const authenticate_url = `${new URL(c.req.url).origin}/external-auth/${id}`;
      const authenticated = deployment.settings.linkedAccounts.includes(id);
      return c.json([{ id, type: id, display_name: id, authenticate_url, authenticated }]);
    })
    .get('/templateversions/:id/presets', (c) => {
      const presets = version(c).presets.map(({ id, name, isDefault, parameters }) => ({
        ID: id,
        Name: name,
        Default: isDefault,
        DesiredPrebuildInstances: 0,
        Description: '',
        Icon: '',
        Parameters: Object.entries(parameters).map(([Name, Value]) => ({ Name, Value })),
      }));
      return c.json(presets.length > 0 ? presets : null);
    })
    .get('/templateversions/:id/rich-parameters', (c) =>
      c.json(
        version(c).template.parameters.map(({ name, type = 'string', options = [], default: fallback }) => ({
          name,
          type,
          description: '',
          description_plaintext: '',
          form_type: options.length > 0 ? 'radio' : 'input',
          mutable: true,
          icon: '',
          default_value: fallback ?? '',
          required: fallback === undefined,
          ephemeral: false,
          options: options.map((value) => ({ name: value, value, description: '', icon: '' })),
        })),
      ),
    );
}
