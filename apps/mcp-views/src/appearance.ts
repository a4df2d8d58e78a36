import type { McpUiHostContext, McpUiStyleVariableKey } from '@modelcontextprotocol/ext-apps';

/** Each of the boards' style variables, and the client's that replaces it. */
const VARIABLES: Record<string, McpUiStyleVariableKey> = {
  '--surface': '--color-background-primary',
  '--raised': '--color-background-primary',
  '--sunken': '--color-background-secondary',
  '--ink': '--color-text-primary',
  '--muted': '--color-text-secondary',
  '--edge': '--color-border-primary',
  'font-family': '--font-sans',
};

/** Takes on the client's theme, colours and limits of height. */
export function followAppearance({
  theme,
  styles,
  containerDimensions: size = {},
}: McpUiHostContext = {}): void {
  const { dataset, style } = document.documentElement;
  if (theme) dataset.theme = theme;
  for (const [ours, theirs] of Object.entries(VARIABLES))
    style.setProperty(ours, styles?.variables?.[theirs] ?? null);
  const height = 'height' in size ? size.height : undefined;
  const maxHeight = 'maxHeight' in size ? size.maxHeight : height;
  style.setProperty('--height', height ? `${height}px` : null);
  style.setProperty('--max-height', maxHeight ? `${maxHeight}px` : null);
}
