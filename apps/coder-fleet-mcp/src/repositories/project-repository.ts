import { AppError, clip, unknownName } from '@quarterdeck/base';
import type { Parameter, Preset, Template, Templates } from '@quarterdeck/coder-client';
import { unlessStatus } from '@quarterdeck/coder-client/rules';
import pLimit from 'p-limit';

/** A template. */
export type Project = Template & { active_version_id: string };
/** A preset of a template version. */
export type Role = Preset;

export function isNamed(wanted: string, ...names: (string | undefined)[]): boolean {
  return names.some((name) => name?.trim().toLowerCase() === wanted.trim().toLowerCase());
}

const fullName = ({ organization_name, name, id }: Template): string =>
  organization_name ? `${organization_name}/${name}` : id;

export class ProjectRepository {
  /** A template version never changes, so neither do its presets and parameters. */
  private readonly rolesByVersion = new Map<string, Role[]>();
  private readonly parametersByVersion = new Map<string, Parameter[]>();

  constructor(
    private readonly templates: Pick<Templates, 'list' | 'listForTasks' | 'presets' | 'parameters'>,
  ) {}

  /** Those that are in use, whatever agents they can hold. */
  async list(signal: AbortSignal): Promise<Project[]> {
    return (await this.templates.list(signal)).filter(
      (template): template is Project => template.active_version_id !== undefined && !template.deprecated,
    );
  }

  /** The ids of those that can run a task. Undefined where Coder does not tell. */
  async idsForTasks(signal: AbortSignal): Promise<Set<string> | undefined> {
    const templates = await unlessStatus(this.templates.listForTasks(signal), 400);
    return templates && new Set(templates.map(({ id }) => id));
  }

  async parameters({ active_version_id: id }: Project, signal: AbortSignal): Promise<Parameter[]> {
    const parameters = this.parametersByVersion.get(id) ?? (await this.templates.parameters(id, signal));
    this.parametersByVersion.set(id, parameters);
    return parameters;
  }

  /** By name, display name, `organization/name` or id, ignoring case. */
  async get(wanted: string, signal: AbortSignal): Promise<Project> {
    const all = await this.templates.list(signal);
    const named = all.filter((template) => isNamed(wanted, template.name, template.id, fullName(template)));
    const matches =
      named.length > 0 ? named : all.filter((template) => isNamed(wanted, template.display_name));
    const [project] = matches;
    if (!project) {
      const names = all.map((template) => template.display_name ?? template.name);
      throw unknownName('project', wanted, names, 'Call list_agent_projects for all of them.');
    }
    if (matches.length > 1) {
      throw new AppError('ambiguous', `${matches.length} projects are named "${clip(wanted, 100)}".`, {
        hint: `Use one of: ${matches.map(fullName).join(', ')}.`,
      });
    }
    const { active_version_id } = project;
    if (active_version_id) return { ...project, active_version_id };
    throw new AppError('upstream', `The project "${project.name}" has no active version.`, {
      hint: 'Publish a version of the template in Coder.',
    });
  }

  /** Without a name: the default role, else the first, else none. */
  async role(project: Project, wanted: string | undefined, signal: AbortSignal): Promise<Role | undefined> {
    const roles = await this.roles(project.active_version_id, signal);
    if (wanted === undefined) return roles.find((role) => role.is_default) ?? roles[0];
    const role = roles.find(({ name }) => isNamed(wanted, name));
    if (role) return role;
    const names = roles.map(({ name }) => name);
    const choices = names.length > 0 ? `Its roles are ${clip(names.join(', '), 500)}. ` : '';
    throw unknownName(`role of ${project.name}`, wanted, names, `${choices}Leave role out for the default.`);
  }

  /** Role names by id, for one request per version not seen before. A version that is hidden from us has none. */
  async roleNames(versionIds: string[], signal: AbortSignal): Promise<Map<string, string>> {
    const roles = await pLimit(8).map([...new Set(versionIds)], (id) =>
      unlessStatus(this.roles(id, signal), 403, 404),
    );
    return new Map(roles.flatMap((ofVersion = []) => ofVersion.map(({ id, name }) => [id, name] as const)));
  }

  /** The id that a role of one version has in another, going by its name. */
  async sameRoleIn(
    versionId: string,
    formerVersionId: string,
    roleId: string,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const name = (await this.roleNames([formerVersionId], signal)).get(roleId);
    return [...(await this.roleNames([versionId], signal))].find(([, other]) => other === name)?.[0];
  }

  async roles(versionId: string, signal: AbortSignal): Promise<Role[]> {
    const roles = this.rolesByVersion.get(versionId) ?? (await this.templates.presets(versionId, signal));
    this.rolesByVersion.set(versionId, roles);
    return roles;
  }
}
