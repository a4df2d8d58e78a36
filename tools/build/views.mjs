import fs from 'node:fs';
import path from 'node:path';
import { workspace } from '../setup/commands.mjs';
import { chunkFolder } from './bundle.mjs';

const SOURCES = path.join(workspace, 'apps/mcp-views/src/servers');

/**
 * One file that holds all of a view.
 * @param {string} script
 * @param {string} styles
 */
function htmlOf(script, styles) {
  // esbuild escapes `</script`. After a `<!--`, though, a browser may pass over the real closing tag.
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Quarterdeck</title>
<style>${styles}</style>
</head>
<body>
<div id="root"></div>
<script>${script.replaceAll('<!--', '\\x3C!--')}</script>
</body>
</html>
`;
}

/** @type {import('esbuild').Plugin} */
const asHtml = {
  name: 'as-html',
  setup: (build) =>
    build.onEnd((result) => {
      const [script, styles] = ['.js', '.css'].map((type) =>
        result.outputFiles?.find((file) => file.path.endsWith(type)),
      );
      if (!script || !styles) return;
      const text = htmlOf(script.text, styles.text);
      result.outputFiles = [
        {
          path: script.path.replace(/js$/, 'html'),
          text,
          contents: Buffer.from(text),
          hash: script.hash + styles.hash,
        },
      ];
    }),
};

/**
 * Each apps/mcp-views/src/servers/PROJECT/NAME.tsx becomes dist/PROJECT/NAME.html.
 * @param {string} project
 * @returns {import('esbuild').BuildOptions[]}
 */
export function viewOptions(project) {
  const folder = path.join(SOURCES, project);
  return (fs.existsSync(folder) ? fs.readdirSync(folder) : []).map((file) => ({
    absWorkingDir: workspace,
    entryPoints: [path.join(folder, file)],
    outdir: chunkFolder(project),
    tsconfig: path.join(workspace, 'tsconfig.browser.json'),
    define: { 'process.env.NODE_ENV': '"production"' },
    bundle: true,
    minify: true,
    target: 'es2023',
    plugins: [asHtml],
    logLevel: 'warning',
  }));
}
