import { ToolError } from '../errors.js';
import type { Settings } from '../settings/settings.js';

/** What read-only mode and `--tools` leave of a list of tools. */
export class Restriction {
  readonly chosen: string[];
  private readonly isReadOnly: boolean;

  constructor(settings: Settings) {
    this.isReadOnly = settings.boolean('MCP_READ_ONLY');
    this.chosen = settings.list('MCP_TOOLS').map((name) => name.toLowerCase().replaceAll('-', '_'));
  }

  /** Read-only mode outranks every other switch. */
  refusalOf(tool: { name: string; annotations?: { readOnlyHint?: boolean } }): ToolError | undefined {
    if (this.isReadOnly && !tool.annotations?.readOnlyHint) {
      return new ToolError('forbidden', `${tool.name} changes things, and this server is read-only.`, {
        hint: 'Its operator can start it without --read-only and MCP_READ_ONLY.',
      });
    }
    if (this.chosen.length === 0 || this.chosen.includes(tool.name)) return undefined;
    return new ToolError('forbidden', `${tool.name} is not among this server's chosen tools.`, {
      hint: 'Its operator can add it to --tools or MCP_TOOLS.',
    });
  }
}
