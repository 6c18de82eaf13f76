// Light or dark: as the system has it, until the user chooses the other.

const STORAGE_KEY = 'jitsight-theme';
const SYSTEM_IS_DARK = '(prefers-color-scheme: dark)';

function systemTheme() {
  return matchMedia(SYSTEM_IS_DARK).matches ? 'dark' : 'light';
}

/**
 * Browsers may deny storage to a file. The choice then lasts as long as the page.
 * @param {(storage: Storage) => string | null | void} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** @param {() => void} onChange */
export function followTheme(onChange) {
  const root = document.documentElement;
  const apply = () => {
    const stored = withStorage((storage) => storage.getItem(STORAGE_KEY));
    root.dataset.theme = stored === 'dark' || stored === 'light' ? stored : systemTheme();
  };
  apply();
  matchMedia(SYSTEM_IS_DARK).addEventListener('change', apply);
  new MutationObserver(onChange).observe(root, { attributeFilter: ['data-theme'] });
}

export function switchTheme() {
  const { dataset } = document.documentElement;
  const theme = dataset.theme === 'dark' ? 'light' : 'dark';
  dataset.theme = theme;
  withStorage((storage) => storage.setItem(STORAGE_KEY, theme === systemTheme() ? '' : theme));
}
