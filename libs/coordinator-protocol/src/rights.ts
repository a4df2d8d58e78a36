import * as z from 'zod';

/** What an agent is allowed when it asks. Reading and editing end at the project folder. */
export const Permissions = z.strictObject({
  read: z.boolean().default(true).describe('Reading files in the project folder.'),
  edit: z.boolean().default(true).describe('Changing files in the project folder.'),
  mcp: z.boolean().default(true).describe("Calling the blueprint's MCP servers."),
  commands: z.array(z.string()).default([]).describe('Commands that it may run, such as `npm test`.'),
});
export type Permissions = z.output<typeof Permissions>;

/** What an ancestor of a session may do itself, and so may allow that session. */
export const AncestorRights = z.object({
  session_id: z.string(),
  permissions: Permissions,
  /** Its project folder or worktree. Null if it is on another machine. */
  folder: z.string().nullable(),
  /** The names of its MCP servers. */
  servers: z.array(z.string()),
  /** It then changes nothing outside its folder, whatever its permissions allow. */
  is_sandboxed: z.boolean().optional(),
});
export type AncestorRights = z.output<typeof AncestorRights>;
