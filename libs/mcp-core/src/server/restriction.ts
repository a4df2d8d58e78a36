import { AppError, type Settings } from '@quarterdeck/base';
import { MCP_SETTINGS } from './settings.js';

/** What read-only mode and `--tools` leave of a list of tools. */
export class Restriction {
  readonly chosen: string[];
  private readonly isReadOnly: boolean;

  constructor(settings: Settings) {
    this.isReadOnly = settings.get(MCP_SETTINGS.readOnly);
    const chosen = settings.get(MCP_SETTINGS.tools);
    // As from `--tools "$UNSET"`. Whoever wrote that meant to narrow the tools, and must not get them all.
    if (chosen?.length === 0 || settings.hasBlankFlag(MCP_SETTINGS.tools)) {
      throw new AppError('invalid_input', '--tools or MCP_TOOLS names no tool.', {
        hint: 'Name the tools to offer, or leave it out to offer all.',
      });
    }
    this.chosen = chosen ?? [];
  }

  /** Read-only mode outranks every other switch. */
  refusalOf(tool: { name: string; annotations?: { readOnlyHint?: boolean } }): AppError | undefined {
    if (this.isReadOnly && !tool.annotations?.readOnlyHint) {
      return new AppError('forbidden', `${tool.name} changes things, and this server is read-only.`, {
        hint: 'Its operator can start it without --read-only and MCP_READ_ONLY.',
      });
    }
    if (this.chosen.length === 0 || this.chosen.includes(tool.name)) return undefined;
    return new AppError('forbidden', `${tool.name} is not among this server's chosen tools.`, {
      hint: 'Its operator can add it to --tools or MCP_TOOLS.',
    });
  }
}
