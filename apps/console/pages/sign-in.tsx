import { signIn, tokenRefused } from "../api.ts";
import { Brand, Switches } from "../parts/brand.tsx";
import { useWords } from "../preferences.ts";
import { useStore } from "../store.ts";

export function SignIn() {
  const t = useWords();
  const refused = useStore(tokenRefused);
  return (
    <main class="sign-in">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          signIn(String(form.get("token")).trim(), form.has("remember"));
        }}
      >
        <Brand />
        <h1>{t.signInTitle}</h1>
        <p>{t.signInHelp}</p>
        {refused && (
          <p class="notice bad" role="alert">
            {t.tokenRefused}
          </p>
        )}
        <label>
          {t.adminToken}
          <input name="token" type="password" autocomplete="current-password" required />
        </label>
        <label class="check">
          <input name="remember" type="checkbox" /> {t.remember}
        </label>
        <button type="submit" class="primary">
          {t.signIn}
        </button>
      </form>
      <Switches />
    </main>
  );
}
