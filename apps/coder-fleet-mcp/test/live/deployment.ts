import type { Chats, Model, Tasks } from '@quarterdeck/coder-client';
import type { Services } from '../../src/services.js';

/** What is read before anything is made. */
export interface Deployment {
  /** Numbers alone: a build's suffix can name its maker. */
  version?: { major: number; minor: number; patch: number };
  chats?: Chats;
  tasks?: Tasks;
  project: string;
  organizationId?: string;
  role?: string;
  /** The workspaces that were there already, which are never touched. */
  earlierIds: Set<string>;
}

/** Throws the product's own error for a wrong address, token, project or role. */
export async function readDeployment(
  { coder, projects }: Services,
  wanted: { project: string; role?: string },
): Promise<Deployment> {
  const { signal } = new AbortController();
  const project = await projects.get(wanted.project, signal);
  const [role, apis, workspaces] = await Promise.all([
    projects.role(project, wanted.role, signal),
    coder.probe(signal),
    coder.workspaces.listOwn(signal),
  ]);
  const numbers = /^v(\d{1,3})\.(\d{1,3})\.(\d{1,3})/.exec(coder.version ?? '');
  return {
    version: numbers
      ? { major: Number(numbers[1]), minor: Number(numbers[2]), patch: Number(numbers[3]) }
      : undefined,
    ...apis,
    project: project.id,
    organizationId: project.organization_id,
    role: role?.name,
    earlierIds: new Set(workspaces.map(({ id }) => id)),
  };
}

export const isBefore = ({ version }: Deployment, minor: number): boolean =>
  version?.major === 2 && version.minor < minor;

/** Undefined where Coder does not answer. */
export async function readAccess({
  chats,
  organizationId = '',
}: Deployment): Promise<{ mayChat?: boolean; models?: Model[] }> {
  const [mayChat, models] = await Promise.all([
    chats?.access.mayCreate(organizationId),
    chats?.access.models(organizationId),
  ]);
  return { mayChat, models };
}
