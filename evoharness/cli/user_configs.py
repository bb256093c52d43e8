"""Has Hydra read the files under a `--config-dir` by the rules of all other YAML here."""

from pathlib import Path

from hydra._internal.core_plugins import file_config_source
from hydra._internal.sources_registry import SourcesRegistry
from hydra.plugins.config_source import ConfigLoadError, ConfigResult
from omegaconf import OmegaConf

from evoharness.eda_flow.design import read_utf8
from evoharness.yaml_text import read_yaml


class FileConfigSource(file_config_source.FileConfigSource):
    """Hydra lets a second class serve a scheme only if it has the first one's name."""

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        if not path.is_file():
            raise ConfigLoadError(f"Config not found: {path}")
        values = read_yaml(path)
        # Hydra stops looking for `# @package` at any line that is no comment.
        header = self._get_header_dict(read_utf8(path).removeprefix("---"))
        source = f"{self.scheme()}://{self.path}"
        return ConfigResult(self.provider, source, OmegaConf.create(values or {}), header)


def read_with_our_loader() -> None:
    SourcesRegistry.instance().types[FileConfigSource.scheme()] = FileConfigSource
