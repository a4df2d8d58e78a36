import { missingScope, type Principal, scopeNameOf } from '@quarterdeck/auth';
import { AppError, type Settings, unknownName } from '@quarterdeck/base';
import type { Tool } from '../tools/define-tool.js';
import { listingOf, type ToolListing } from '../tools/schemas.js';
import { Restriction } from './restriction.js';
import { MCP_SETTINGS } from './settings.js';

/** Which of a server's tools a caller may use under the settings. Listing and calling both ask here. */
export class Catalogue<Services> {
  private readonly restriction: Restriction;
  private readonly tools: readonly Tool<Services>[];
  private readonly scopeName: string;

  constructor(
    server: { name: string; tools: readonly Tool<Services>[] },
    private readonly settings: Settings,
  ) {
    this.tools = server.tools;
    this.scopeName = scopeNameOf(server.name);
    this.restriction = new Restriction(settings);
    // One environment or file serves every server, so only the flag must name this one's tools.
    if (settings.originOf(MCP_SETTINGS.tools) === 'flag')
      this.restriction.chosen.forEach((name) => this.find(name));
  }

  list(principal: Principal): ToolListing[] {
    return this.tools.filter((tool) => this.isListed(tool, principal)).map(listingOf);
  }

  isListed(tool: Tool<Services>, principal: Principal): boolean {
    return (
      !this.refusalOf(tool, principal) &&
      (this.restriction.chosen.length > 0 || (tool.isListed?.(this.settings) ?? true))
    );
  }

  /** Any tool of the server, whether or not it may run. */
  find(name: string): Tool<Services> {
    const tool = this.tools.find((candidate) => candidate.name === name);
    if (tool) return tool;
    const known = this.tools.map((candidate) => candidate.name);
    throw unknownName('tool', name, known, 'List the tools for all of them.');
  }

  allows(name: string, principal: Principal): boolean {
    return !this.refusalOf(this.find(name), principal);
  }

  /** Why the caller may not run the tool; undefined if it may. */
  refusalOf(tool: Tool<Services>, principal: Principal): AppError | undefined {
    const access = tool.annotations.readOnlyHint ? 'read' : 'write';
    const refusal =
      this.restriction.refusalOf(tool) ?? missingScope(principal, `${this.scopeName}:${access}`);
    if (refusal) return refusal;
    const hint = tool.disabledBecause?.(this.settings);
    return hint === undefined
      ? undefined
      : new AppError('not_configured', `${tool.name} is turned off.`, { hint });
  }
}
