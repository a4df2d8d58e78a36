import { ToolError } from '../errors.js';
import type { Settings } from '../settings/settings.js';
import { unknownName } from '../text/nearest.js';
import type { Tool } from '../tools/define-tool.js';
import { listingOf, type ToolListing } from '../tools/schemas.js';
import { prebuiltListings } from './prebuilt.js';
import { Restriction } from './restriction.js';

/** Which of a server's tools exist under its settings. Listing and calling both ask here. */
export class Catalogue<Services> {
  private readonly restriction: Restriction;
  private listings: ToolListing[] | undefined;

  constructor(
    private readonly tools: readonly Tool<Services>[],
    private readonly settings: Settings,
  ) {
    this.restriction = new Restriction(settings);
    // One environment or file serves every server, so only the flag must name this one's tools.
    if (settings.originOf('MCP_TOOLS') === 'flag') this.restriction.chosen.forEach((name) => this.find(name));
  }

  list(): ToolListing[] {
    if (this.listings) return this.listings;
    const prebuilt = prebuiltListings(this.settings.program);
    return (this.listings = this.tools
      .filter((tool) => this.isListed(tool))
      .map((tool) => prebuilt.find(({ name }) => name === tool.name) ?? listingOf(tool)));
  }

  isListed(tool: Tool<Services>): boolean {
    return (
      !this.refusalOf(tool) &&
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

  /** Why the tool may not run; undefined if it may. */
  refusalOf(tool: Tool<Services>): ToolError | undefined {
    const refusal = this.restriction.refusalOf(tool);
    if (refusal) return refusal;
    const hint = tool.disabledBecause?.(this.settings);
    return hint === undefined
      ? undefined
      : new ToolError('not_configured', `${tool.name} is turned off.`, { hint });
  }
}
