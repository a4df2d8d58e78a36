import { launchChromium } from '@quarterdeck/testing';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

let browser;

/** Keeps Chromium open for the tests of the calling file. */
export function useBrowser() {
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());
}

/** The page, which must make no request but to the assistant and its provider, and throw nothing. SCREENSHOTS names a folder for pictures of it. */
export async function openPage(assistant, options = {}, address = assistant.link) {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 760 },
    locale: 'en-GB',
    timezoneId: 'Europe/Berlin',
    // What pulses would be painted 60 times a second.
    reducedMotion: 'reduce',
    ...options,
  });
  const page = await context.newPage();
  const faults = [];
  page.on(
    'request',
    (request) =>
      [assistant.url, assistant.issuer].some((own) => own && request.url().startsWith(own)) ||
      faults.push(request.url()),
  );
  page.on(
    'response',
    (response) => response.status() === 401 && address === assistant.link && faults.push('not signed in'),
  );
  page.on('pageerror', (error) => faults.push(error.message));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(address);
  const press = (name) => page.getByRole('button', { name, exact: typeof name === 'string' }).click();
  return {
    page,
    press,
    /** Follows the navigation's link to a view. */
    go: (name) =>
      page
        .getByRole('navigation', { name: 'Views' })
        .getByRole('link', { name: new RegExp(`^${name}`) })
        .click(),
    textOf: (name) => () => page.getByRole('region', { name, exact: true }).innerText(),
    shoot: async (name) =>
      process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` }),
    async say(text) {
      await page.getByLabel('Message', { exact: true }).fill(text);
      await page.keyboard.press('Enter');
    },
  };
}
