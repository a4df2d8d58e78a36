import type { Launch } from '../../presets/preset.js';

/** Tells an agent what the policy allows, so that it need not find out by being denied. */
export function describeRights({
  permissions,
  mcpServers,
  mayAsk,
}: Pick<Launch, 'permissions' | 'mcpServers' | 'mayAsk'>): string {
  const { read, edit, mcp, commands } = permissions;
  const rules = commands.map((rule) => `\`${rule}\``).join(', ');
  const allowed = [
    read && 'reading files in the project folder',
    edit && "editing files in the project folder, except git's and agents' own settings",
    mcp &&
      mcpServers.length > 0 &&
      `the tools of the MCP servers ${mcpServers.map(({ name }) => name).join(', ')}`,
    rules &&
      `these commands (permissions.commands), where a final * stands for further arguments and each part of a pipe or list must match: ${rules}`,
  ].filter(Boolean);
  const rest = mayAsk
    ? 'Anything else waits for a person, who may deny it.'
    : 'Anything else is denied, such as a path outside the project folder or a command that is not in permissions.commands. Asking again will not help.';
  return [
    `A policy answers your requests for permission. It allows: ${allowed.join('; ') || 'nothing'}.`,
    ...(rules ? [] : ['It allows no commands, as permissions.commands is empty.']),
    ...(rules && !commands.includes('*')
      ? ['A command with variables, loops or a redirection out of the project folder does not match.']
      : []),
    rest,
    'After a denial, go on with what is allowed, and say in your answer what you could not do.',
  ].join(' ');
}
