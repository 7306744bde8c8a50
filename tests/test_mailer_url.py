from django.core.mail import mailers

from scattergather.core.mailer_url import parse_mailer_url


def test_an_smtp_url_configures_the_backend(settings):
    settings.MAILERS = {
        "default": parse_mailer_url("smtp+tls://me%40example.org:secret@mail.example.org:2587")
    }
    backend = mailers.default
    assert (backend.host, backend.port, backend.timeout) == ("mail.example.org", 2587, 10)
    assert (backend.username, backend.password, backend.use_tls) == ("me@example.org", "secret", True)


def test_a_file_url_writes_messages_to_its_directory(settings, tmp_path):
    settings.MAILERS = {"default": parse_mailer_url(f"filemail:///{tmp_path}")}
    assert mailers.default.file_path == str(tmp_path)
