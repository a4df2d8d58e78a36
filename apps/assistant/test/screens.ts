export const PHONE = { width: 320, height: 640 };

const SCREENS = [
  ['desktop', { width: 1280, height: 800 }, 'light'],
  ['desktop-dark', { width: 1680, height: 900 }, 'dark'],
  ['375', { width: 375, height: 740 }, 'light'],
  ['320-dark', PHONE, 'dark'],
];

/** Takes the page's picture on each kind of screen, if SCREENSHOTS names a folder. */
export async function shootAll(page, name) {
  if (!process.env.SCREENSHOTS) return;
  const before = page.viewportSize();
  for (const [screen, size, colorScheme] of SCREENS) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    await page.evaluate(() => document.activeElement.scrollIntoView({ block: 'nearest' }));
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${screen}.png` });
  }
  await page.setViewportSize(before);
}

/** Whether the element's top and bottom are on the screen, with nothing over them. */
export const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const isHit = (y) => element.contains(document.elementFromPoint((left + right) / 2, y));
    return left >= 0 && right <= innerWidth && isHit(top + 2) && isHit(bottom - 2);
  });

/** How far the page or its view can be scrolled sideways. */
export const overflowOf = (page) =>
  page
    .locator('html, .view-body')
    .evaluateAll((boxes) => Math.max(...boxes.map((box) => box.scrollWidth - box.clientWidth)));
