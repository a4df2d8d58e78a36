import type { Chat } from './chat.js';
import type { Deployment } from './deployment.js';
import type { Workspace } from './workspace.js';

export function mayChat(deployment: Deployment): boolean {
  const { role } = deployment.settings;
  if (role === 'member') return deployment.has('chatsForMembers');
  return role !== 'service-account';
}

export function mayReadChat(deployment: Deployment, chat: Chat): boolean {
  if (deployment.settings.role === 'owner' || (chat.parent ?? chat).shared) return true;
  return chat.owner === deployment.me && mayChat(deployment);
}

export const mayReadWorkspace = ({ settings, me }: Deployment, { owner }: Workspace): boolean =>
  settings.role === 'owner' || owner === me;
