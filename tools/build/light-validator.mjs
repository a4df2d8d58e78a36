/**
 * The server SDK checks answers to elicitation with Ajv, which is a quarter of the code that a start parses.
 * This gives it its other validator, the one that it uses in a browser.
 * @type {import('esbuild').Plugin}
 */
export const lightValidator = {
  name: 'light-validator',
  setup(build) {
    build.onResolve({ filter: /^@modelcontextprotocol\/server\/_shims$/ }, ({ path }) => ({
      path,
      namespace: 'shims',
    }));
    build.onLoad({ filter: /./, namespace: 'shims' }, () => ({
      contents: `
        export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from '@modelcontextprotocol/server/validators/cf-worker';
        export const process = globalThis.process;`,
      resolveDir: import.meta.dirname,
    }));
  },
};
