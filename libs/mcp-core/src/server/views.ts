import fs from 'node:fs';
import path from 'node:path';
import type { Principal } from '@quarterdeck/auth';
import { AppError, clip, packageInfo } from '@quarterdeck/base';
import type { Tool } from '../tools/define-tool.js';
import { inputSchemaOf, type ToolListing } from '../tools/schemas.js';
import { REBUILD } from './bins.js';
import type { Catalogue } from './catalogue.js';

export const VIEW_TYPE = 'text/html;profile=mcp-app';
export const VIEWS_EXTENSION = 'io.modelcontextprotocol/ui';
const TOOLS_META = 'quarterdeck/tools';

export const isViewUri = (uri: string): boolean => uri.startsWith('ui://');

const uriOf = (server: string, view: string): string => `ui://${server}/${view}.html`;

/** What a tool's listing gains from its view. Older clients know only the flat key. */
export function viewListingOf(server: string, { view }: { view?: string }): Pick<ToolListing, '_meta'> {
  if (!view) return {};
  const resourceUri = uriOf(server, view);
  return { _meta: { ui: { resourceUri }, 'ui/resourceUri': resourceUri } };
}

/** The pages that clients with MCP Apps show for tools. Whoever may call a tool gets its view, which holds no data. */
export class Views<Services> {
  constructor(
    private readonly server: { name: string; tools: readonly Tool<Services>[] },
    private readonly catalogue: Catalogue<Services>,
  ) {}

  /** An agent has nobody to show a view to. */
  private toolsWithViews(principal: Principal): (Tool<Services> & { view: string })[] {
    if (principal.run) return [];
    return this.server.tools.filter(
      (tool): tool is Tool<Services> & { view: string } =>
        tool.view !== undefined && !this.catalogue.refusalOf(tool, principal),
    );
  }

  private has(tool: string, principal: Principal): boolean {
    return this.toolsWithViews(principal).some(({ name }) => name === tool);
  }

  areOfferedTo(principal: Principal): boolean {
    return !principal.run && this.server.tools.some(({ view }) => view);
  }

  /** A tool's listing, with the address of its view. */
  addTo(listing: ToolListing, principal: Principal): ToolListing {
    const tool = this.toolsWithViews(principal).find(({ name }) => name === listing.name);
    return tool ? { ...listing, ...viewListingOf(this.server.name, tool) } : listing;
  }

  /** A view cannot list tools, so the result that it shows names those that it may call, and their arguments. */
  resultMetaOf(tool: string, principal: Principal): { _meta?: Record<string, unknown> } {
    if (!this.has(tool, principal)) return {};
    const listed = this.server.tools.filter((each) => this.catalogue.isListed(each, principal));
    const argumentsOf = (isReading: boolean): Record<string, string[]> =>
      Object.fromEntries(
        listed
          .filter(({ annotations }) => annotations.readOnlyHint === isReading)
          .map((each) => [each.name, Object.keys(inputSchemaOf(each).properties ?? {})]),
      );
    return { _meta: { [TOOLS_META]: { reads: argumentsOf(true), changes: argumentsOf(false) } } };
  }

  list(principal: Principal): { uri: string; name: string; description: string; mimeType: string }[] {
    return this.toolsWithViews(principal).map(({ name, view }) => ({
      uri: uriOf(this.server.name, view),
      name: `${view} view`,
      description: `The page that a client shows for ${name}. It holds no data, so a model need not read it.`,
      mimeType: VIEW_TYPE,
    }));
  }

  /** The built file behind an address. */
  resolve(uri: string, principal: Principal): string {
    const { name } = this.server;
    const tool = this.toolsWithViews(principal).find(({ view }) => uriOf(name, view) === uri);
    if (tool) return path.join(packageInfo().root, 'dist', name, `${tool.view}.html`);
    throw new AppError('not_found', `There is no resource at ${clip(uri, 200)}.`, {
      hint: 'A tool that has a view names its address in _meta.ui.resourceUri.',
    });
  }

  async read(
    uri: string,
    principal: Principal,
  ): Promise<{ uri: string; mimeType: string; text: string; _meta: Record<string, unknown> }> {
    const file = this.resolve(uri, principal);
    const text = await fs.promises.readFile(file, 'utf8').catch((cause: unknown) => {
      throw new AppError('unavailable', `The view's file ${file} cannot be read.`, {
        hint: REBUILD,
        retryable: false,
        cause,
      });
    });
    return { uri, mimeType: VIEW_TYPE, text, _meta: { ui: { prefersBorder: true } } };
  }
}
